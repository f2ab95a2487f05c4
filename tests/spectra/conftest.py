import pytest

import gossan


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The simulated library, field spectra and cube, and a model `m` that was trained on the library."""
    folder = tmp_path_factory.mktemp("spectra")
    gossan.run("demospectra", output=folder)
    gossan.run("trainspectra", model=folder / "m", library=folder / "simulated_library.csv", folds=0, epochs=250)
    return folder
