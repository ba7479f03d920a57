import pytest


@pytest.fixture(params=["direct", "bound"])
def suite(request, project):
    """A project, once with direct scenarios and once with scenarios bound by pytest-bdd."""
    if request.param == "bound":
        project.bind()
    return project
