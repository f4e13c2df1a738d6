from tests.support.sites import html


def test_try_shows_records_and_each_layers_matches_and_fetches_one_page(scrapy, serve):
    site = serve({"/": html("", "/other", body="<ul><li>[red]one\x1b[2J</li><li>two</li></ul>")})
    shown = scrapy.run("try", site.url, "-a", "layers=<ul>.*?</ul> <li>(?P<item>.*?)</li>").out
    for part in ("[red]one", "two", "layer 1: 1 match in", "layer 2: 2 matches in", "item 100%"):
        assert part in shown
    assert "\x1b" not in shown
    assert site.paths == ["/"]


def test_try_shows_the_text_that_an_empty_layer_was_given(scrapy, tmp_path):
    (tmp_path / "saved.html").write_bytes("<p>before<ul><li>名前</ul>".encode("utf-16"))
    done = scrapy.run("try", "saved.html", "-a", "layers=<ul>.*?</ul> <td>", status=1)
    assert "It was given:\n  <ul><li>名前</ul>\n" in done.out
