import pytest

from tests.crawler.mirrors.support import Site


@pytest.fixture
def site(tmp_path):
    """Makes archives: `site("a")` is a.example."""
    made = []

    def make(name, **settings):
        made.append(Site(tmp_path / f"{name}{len(made)}", name and f"{name}.example", **settings))
        return made[-1]

    yield make
    for one in made:
        one.go_down()


@pytest.fixture
def a(site):
    return site("a")


@pytest.fixture
def b(site, a):
    return site("b").follow(a)


@pytest.fixture
def c(site, b):
    return site("c").follow(b)
