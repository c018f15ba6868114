import yaml
from support.project import REPOSITORY


def test_no_pull_request_reaches_a_self_hosted_runner():
    triggers = set()
    for path in (REPOSITORY / ".github" / "workflows").glob("*.yml"):
        workflow = yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader)
        if any("self-hosted" in job["runs-on"] for job in workflow["jobs"].values()):
            triggers |= set(workflow["on"])
    assert triggers == {"push", "schedule", "workflow_dispatch"}
