import pytest

from harvester.errors import BadInput
from harvester.web.starts import read_start, read_start_file
from harvester.web.text import read_text

A, B = "http://a.test/x,1", "https://b.test/"


def starts(tmp_path, content, encoding="utf-8"):
    (path := tmp_path / "starts").write_bytes(content.encode(encoding))
    return [start.url for start in read_start_file(read_text(str(path), "start_file"), "starts")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"My sites, 2024\r\n\r\n# a note\r\n  {A}  \r\n\r\nb.test\r\n",
        f'name,URL\nOne,"{A}"\n,\nTwo,{B}\n',
        f"Sites;;\n;;\nId;Address;Logo\n1;{A};http://c.test/a.png\n2;{B};http://c.test/b.png\n",
        f"{A}\tfirst\r{B}\tsecond",
    ],
)
def test_files_as_people_save_them_give_the_same_starts(tmp_path, content, encoding):
    assert starts(tmp_path, content, encoding) == [A, B]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{B}\nhtp://typo.test", "line 2: 'htp://typo.test' is neither"),
        ("just words\n", "holds no URL"),
        (f"{B},{B}\n{B}, {B}", "columns 1 and 2 hold URLs"),
        (f"{B},one\n{B},two", "',' may part columns or belong to the URLs"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(BadInput, match=message):
        starts(tmp_path, content)


def test_a_bare_host_is_https_unless_it_is_an_address_or_has_a_port():
    typed = ("example.com/a", "localhost:8000", "10.0.0.1", "bücher.example")
    assert [read_start(text).url for text in typed] == [
        "https://example.com/a",
        "http://localhost:8000/",
        "http://10.0.0.1/",
        "https://xn--bcher-kva.example/",
    ]
