pytest_plugins = ["nightly.fixtures"]
