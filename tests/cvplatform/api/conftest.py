import pytest
from django.test import Client

from cvplatform.api.models import Token


@pytest.fixture
def secret(researcher):
    return Token.issue(researcher, "tests")[1]


@pytest.fixture
def api(secret):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def list_all(api):
    """A function that fetches every page of a list endpoint and returns the combined results."""

    def fetch_pages(path, **query):
        response, results = api.get(f"/api/v1/{path}/", query), []
        while True:
            assert response.status_code == 200, response.json()
            results += response.json()["results"]
            if not response.json()["next"]:
                return results
            response = api.get(response.json()["next"])

    return fetch_pages
