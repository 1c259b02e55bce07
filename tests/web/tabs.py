"""The app's routes as a page uses them."""

import contextlib
import time

import httpx
from serving import opened

BYTES = {"Content-Type": "application/octet-stream"}


class Tab:
    """Like a page, it writes from the versions that it last saw."""

    def __init__(self, client):
        self.client = client
        self.look()

    def look(self):
        self.study = self.get("study")
        return self.study

    def get(self, route, **query):
        found = self.client.get(f"/api/{route}", params=query)
        assert found.status_code == 200, found.text
        return found.json()

    def post(self, route, status=200, **body):
        body = {"versions": self.study["versions"], **body}
        return self._seen(self.client.post(f"/api/{route}", json=body), status)

    def upload(self, name, content, status=200, route="sheet/upload", **query):
        versions = {f"{file}_version": own for file, own in self.study["versions"].items()}
        query = {"name": name, **versions, **query}
        found = self.client.post(f"/api/{route}", params=query, content=content, headers=BYTES)
        return self._seen(found, status)

    def set(self, row, column, text, status=200):
        edit = {"op": "set", "row": row, "column": column, "text": text}
        return self.post("sheet/edit", status, edits=[edit])

    def run(self, kind):
        job = self.post(kind)["job"]
        while job["state"] == "running":
            time.sleep(0.02)
            job = self.get(f"jobs/{job['id']}")
        self.look()
        return job

    def columns(self):
        return {own["name"]: own for own in self.get("sheet/columns")["columns"]}

    def reasons(self):
        return [(own["code"], own["action"]) for own in self.look()["model"]["reasons"]]

    def _seen(self, found, status):
        assert found.status_code == status, found.text
        self.study = found.json().get("study", self.study)
        return found.json()


@contextlib.contextmanager
def tab_on(folder):
    with opened(folder) as address, httpx.Client(base_url=address, trust_env=False) as client:
        client.timeout = 120
        yield Tab(client)
