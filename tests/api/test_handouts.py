import re

from tests.api.deployment import Deployment, problems
from tripos.runtime.settings import Settings


def test_reviewers_on_two_apis_never_get_the_same_attempt(postgres_url, tmp_path):
    settings = Settings(home=tmp_path, database_url=postgres_url)
    with Deployment(settings) as one, Deployment(settings, slots=0) as two:
        one.run(problems(10, answer=r"\frac23", response=r"\boxed{0.6667}"), solver="recorded")
        handed = []
        for _ in range(5):
            for api, who in ((one, "a" * 16), (two, "b" * 16)):
                shown = api.http.get("/runs/run/review", params={"who": who}).text
                handed.append(re.search(r'data-api="([^"]+/review)"', shown)[1])
            for api, path in zip((one, two), handed[-2:], strict=True):
                api.request("PUT", path, json={"verdict": "correct", "overwrite": False})
        assert len(set(handed)) == two.summary("run")["reviewed"] == 10
