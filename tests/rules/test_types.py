import random
from datetime import date, timedelta

import pytest

from harvester.rules.dates import read_date
from harvester.rules.numbers import Unreadable, read_number

NUMBERS = {
    "£1,234.50": 1234.5,
    "1.234,50 €": 1234.5,
    "-3": -3,
    "１２３": 123,
    "−0,5": -0.5,
    "-$4": -4,
    "$-4": -4,
    "($7.50)": -7.5,
    "1 234 567,8": 1234567.8,
    "1'000": 1000,
    "12,34,567": 1234567,
    "$1,234": 1234,
    "0.125": 0.125,
    ".5": 0.5,
    "45 m²": 45,
    "In stock (22 available)": 22,
    "Rs.500": 500,
    "Model A-4": 4,
    "Price - 12": 12,
    "1e3": 1000,
    "1.234.567": 1234567,
    "5 km": 5,
}
DATES = {
    **dict.fromkeys(
        [
            "2024-03-05",
            "2024年3月5日",
            "２０２４/３/５",
            "5 March 2024",
            "Tue, Mar. 5th, 2024",
            "05-Mar-2024",
        ],
        "2024-03-05",
    ),
    **dict.fromkeys(
        ["Posted on 5 mar 2024 by x", "5. März 2024", "5 mars 2024", "20240305", "2024년 3월 5일"],
        "2024-03-05",
    ),
    "13/03/2024": "2024-03-13",
    "3/13/2024": "2024-03-13",
    "3.3.2024": "2024-03-03",
    "2024-03-05T10:20:30Z": "2024-03-05T10:20:30+00:00",
    "March 5, 2024 at 2:05 pm": "2024-03-05T14:05:00",
    "Tue, 05 Mar 2024 10:20:30 +0100": "2024-03-05T10:20:30+01:00",
    "2024年3月5日 09:30": "2024-03-05T09:30:00",
}


def test_the_usual_spellings_are_read():
    assert {text: read_number(text) for text in NUMBERS} == NUMBERS
    assert {text: read_date(text) for text in DATES} == DATES


@pytest.mark.parametrize(
    "text", ["1.234", "1,234", "3 of 5", "10-20", "1.2k", "3万", "1,23,4", "free", "1.2.3", "9" * 30]
)
def test_a_doubtful_number_is_not_guessed(text):
    with pytest.raises(Unreadable):
        read_number(text)


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2024",
        "13/01/24",
        "March 2024",
        "yesterday",
        "2024-02-30",
        "5 March",
        "2024-01-01 to 2024-02-01",
    ],
)
def test_a_doubtful_date_is_not_guessed(text):
    with pytest.raises(Unreadable):
        read_date(text)


def test_a_stated_format_reads_back_whatever_it_wrote():
    chance = random.Random(0)
    for _ in range(500):
        number = round(chance.uniform(-1, 1) * 10 ** chance.randint(0, 9), places := chance.randint(0, 4))
        written = f"{number:,.{places}f}"
        assert (
            read_number(written, "1,234.5")
            == read_number(written.translate({44: 46, 46: 44}), "1.234,5")
            == number
        )
        day = date(1980, 1, 1) + timedelta(chance.randrange(20_000))
        for pattern, format in (
            ("%d/%m/%Y", "DMY"),
            ("%m-%d-%y", "MDY"),
            ("%y.%m.%d", "YMD"),
            ("%j of %Y", "%j of %Y"),
        ):
            assert read_date(day.strftime(pattern), format) == day.isoformat()
