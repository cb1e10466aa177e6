import native


def pytest_addoption(parser):
    parser.addoption("--disable-pass")


def pytest_configure(config):
    native.disabled.add(config.getoption("--disable-pass"))
