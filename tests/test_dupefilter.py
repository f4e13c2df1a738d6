import pytest

from harvester.dupefilter import UrlManager


@pytest.fixture
def manager():
    manager = UrlManager()
    yield manager
    manager.close("finished")


def test_a_url_is_new_until_it_is_finished_and_never_again(manager):
    assert not manager.has_new_url()
    assert manager.add_new_url("http://a.test/x?utm_source=1")
    manager.add_new_urls(["http://A.test/X", "http://a.test/X#top", "not a URL"])
    assert set(manager.new_urls) == {"http://a.test/x?utm_source=1", "http://a.test/X"}
    first = manager.get_new_url()
    assert (manager.new_url_size(), manager.old_url_size()) == (2, 0)
    manager.finish_url(first)
    assert "http://a.test/x" in manager.old_urls
    assert "http://a.test/x" not in manager.new_urls
    manager.forget()
    assert not manager.add_new_url("http://a.test/x")
    assert (manager.get_new_url(), manager.get_new_url(), manager.has_new_url()) == (
        "http://a.test/X",
        None,
        False,
    )
