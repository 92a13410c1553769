from pathlib import Path

import pytest
from driving import failure, outcomes, tree, value

import llmbox
from llmbox.sources.mounts.rules import Rules

SECRETS = [".env", ".env.local", ".ssh/config", ".aws/credentials", "deep/.netrc", "id_rsa"]
SECRETS += ["a.pem", "deep/TLS.KEY", ".npmrc", ".git-credentials"]
ORDINARY = [".env.example", "deep/notes.txt", "id_rsa.pub", "keys.txt"]


@pytest.fixture(autouse=True)
def project():
    tree(dict.fromkeys(SECRETS + ORDINARY, "text"), "project")


def readable(**options):
    options.setdefault("mounts", ["project"])
    script = f"{SECRETS + ORDINARY}.filter(name => fs.exists('project/' + name))"
    return set(value(script, **options))


def test_secrets_are_not_read_written_or_listed(tmp_path):
    calls = [f"fs.{call}('{name}', 'utf8')" for name in SECRETS for call in ("read", "write")]
    assert set(outcomes(*calls, "fs.write('.ENV', '')", mounts=["project:rw"])) == {"EACCES"}
    listed = value("[fs.list(), fs.glob('{**,**/.*,.*/*}')]", mounts=["project"])
    assert listed[0] == [".env.example", "deep", "id_rsa.pub", "keys.txt"]
    assert listed[1] == sorted(f"{tmp_path}/project/{name}" for name in [*ORDINARY, "deep"])


def test_a_link_is_hidden_by_its_own_name_or_by_its_targets():
    Path("project/innocent").symlink_to(".env")
    Path("project/.env.link").symlink_to("keys.txt")
    calls = ["fs.read('innocent')", "fs.read('.env.link')", "fs.list().includes('innocent')"]
    assert outcomes(*calls, mounts=["project"]) == ["EACCES", "EACCES", False]


def test_the_refusal_names_the_flag():
    assert "--reveal" in failure("fs.read('.env')", mounts=["project"])


@pytest.mark.parametrize(
    ("reveal", "revealed"),
    [(".env", {".env"}), ("*.key", {"deep/TLS.KEY"}), (".ssh", {".ssh/config"}),
     (".aws/credentials", {".aws/credentials"})],
)  # fmt: skip
def test_reveal_shows_what_it_names(reveal, revealed):
    assert readable(reveal=[reveal]) == set(ORDINARY) | revealed


@pytest.mark.parametrize(
    "hide", ["NOTES.txt", "deep", "deep/", "deep/*", "./project/deep", "{root}/project/d*/**"]
)
def test_hide_takes_names_folders_and_paths(hide, tmp_path):
    assert readable(hide=[hide.format(root=tmp_path)]) == set(ORDINARY) - {"deep/notes.txt"}


def test_hide_beats_reveal_and_a_mount_by_name():
    assert readable(hide=[".env"], reveal=[".env"]) == set(ORDINARY)
    assert readable(hide=[".env"], mounts=["project/.env", "project/deep"]) == {"deep/notes.txt"}


def test_hide_through_a_linked_mount_holds_under_the_real_name(tmp_path):
    Path("alias").symlink_to("project")
    script = f"fs.exists('{tmp_path}/project/keys.txt')"
    assert value(script, mounts=["alias"], hide=["alias/keys.txt"]) is False


def test_mounting_by_name_reveals_only_that_name():
    tree({"project/.ssh/id_rsa": "key"})
    mounts = ["project", "project/.env", "project/.ssh"]
    assert readable(mounts=mounts) == {*ORDINARY, ".env", ".ssh/config"}
    assert value("fs.list('project/.ssh')", mounts=mounts) == ["config"]


def test_what_runs_code_later_is_readable_but_never_writable():
    tree({"project/.git/hooks/pre-commit": "hook"})
    Path("project/hooks").symlink_to(".git/hooks")
    paths = [".git/hooks/pre-commit", ".GIT/config", "deep/.git", ".envrc", "hooks/new"]
    calls = [f"fs.write('project/{path}', '')" for path in paths]
    mounts = ["project:rw", "project/.git/hooks:rw"]
    results = outcomes(*calls, "fs.read('project/hooks/pre-commit')", mounts=mounts, reveal=["*"])
    assert results == ["EACCES"] * len(paths) + ["hook"]


def test_the_code_that_the_next_worker_would_load_is_never_writable():
    rules = Rules([], [])
    for module in (llmbox, pytest):
        assert "installation" in rules.why_protected(str(Path(module.__file__).resolve()))
    assert rules.why_protected(str(Path("project/keys.txt").resolve())) is None


CREDENTIALS = """.kube/config .docker/config.json infra/terraform.tfstate terraform.tfstate.backup
    terraform.tfstate.1772445600.backup prod.tfvars a.auto.tfvars.json .pgpass .my.cnf credentials.json
    .config/gcloud/access_tokens.db .azure/msal_token_cache.json .config/gh/hosts.yml .bash_history
    .zsh_history .psql_history .local/share/fish/fish_history prod.env .env-prod .env_local .envrc
    id_rsa_work deploy_id_ed25519 etc/ssh/ssh_host_ed25519_key a.p12 A.PFX trust.jks prod.env.bak
    .pgpass~ server.key.old gcp-credentials.json client_secret_1.json ann_accessKeys.csv"""
DATA = """history.csv price_history.json order_history bash_history_report.md config.json kube/config
    .docker/Dockerfile docker/config.json main.tf hosts.yml credentials.py credentials/readme.md
    id_rsa_work.pub ssh_host_rsa_key.pub id_rsa_usage.csv environment.csv env.log example.env
    monkey.csv keys.json app.log.1 my.cnf"""


def test_credentials_of_every_usual_kind_are_hidden_and_data_is_not():
    names = [*CREDENTIALS.split(), *DATA.split()]
    tree(dict.fromkeys(names, "text"), "home")
    script = f"[{names}.filter(fs.exists), fs.grep('text', '.').map(hit => hit.path).toArray()]"
    existing, searched = value(script, mounts=["home"])
    assert existing == DATA.split()
    assert {path.partition("/home/")[2] for path in searched} == set(DATA.split())
