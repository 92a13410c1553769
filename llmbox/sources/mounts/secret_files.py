"""The files and folders that a mount hides by default, because they hold credentials."""

import re
from collections.abc import Iterable

# In lower case. A name has one `*` at most, or else one `/` after the name of its folder.
HIDDEN_BY_DEFAULT = {
    "Variables": ".env .env.* .env-* .env_* *.env *.env.local .envrc .flaskenv .dev.vars",
    "Keys": """.ssh .gnupg id_rsa* id_dsa* id_ecdsa* id_ed25519* *_rsa *_dsa *_ecdsa *_ed25519
        ssh_host_*key *.pem *.key *.ppk *.p8 secring.gpg""",
    "Key stores": """*.p12 *.pfx *.pkcs12 *.jks *.jceks *.bks *.keystore *.keytab *.kdbx *.keychain
        *.keychain-db .password-store share/keyrings""",
    "Clouds": """.aws .azure .oci .boto .s3cfg .passwd-s3fs .databrickscfg .vault-token rclone.conf
        .config/gcloud .config/doctl .config/hcloud .fly/config.yml *credentials.json
        credentials.toml credentials.yaml credentials.yml credentials.ini client_secret*.json
        service-account.json service_account.json *account-key.json *account_key.json
        *accountkey.json *sa-key.json *sa_key.json *accesskeys.csv new_user_credentials.csv""",
    "Containers": """.kube *kubeconfig *kubeconfig.yaml *kubeconfig.yml kubeconfig-* kubeconfig_*
        kubeconfig.* k3s/k3s.yaml
        kubernetes/admin.conf .docker/config.json .dockercfg containers/auth.json""",
    "Terraform": "*.tfstate *.tfvars *.tfvars.json *.tfplan .terraformrc credentials.tfrc.json",
    "Databases": ".pgpass* pgpass.conf .pg_service.conf .my.cnf .mylogin.cnf",
    "Other logins": """.netrc _netrc .npmrc .pypirc .git-credentials .authinfo .htpasswd
        gh/hosts.yml glab-cli/config.yml .config/hub git/credentials .cargo/credentials
        .gem/credentials .composer/auth.json .m2/settings.xml huggingface/token
        huggingface/stored_tokens etc/shadow etc/shadow- etc/gshadow etc/gshadow-""",
    "Histories of commands": """.*_history .bash_history* .zsh_history* .history .histfile
        .zhistory .rhistory .dbshell .viminfo
        .bash_sessions .zsh_sessions fish_history consolehost_history.txt""",
}

# These fit a name above, but hold no secret.
NOT_SECRET = """.env.example .env-example .env_example example.env sample.env
    id_*.pub id_*.csv id_*.tsv id_*.log id_*.md kubeconfig*.md kubeconfig*.log
    kubeconfig*.go kubeconfig*.py kubeconfig*.sh"""

# What an editor, a backup or a compressor adds. A copy is as secret as its original.
_COPY_ENDING = re.compile(r"(?:~|\.(?:bak|backup|old|orig|save|gz|\d{1,14})){1,3}$")


class _Names:
    """This runs for every entry of a listing, so it uses no globs."""

    def __init__(self, lists: Iterable[str]) -> None:
        self._whole = {name for each in lists for name in each.split()}
        pairs = [name.split("*") for name in self._whole if "*" in name]
        self._endings = tuple(end for start, end in pairs if not start)
        self._pairs = [(start, end) for start, end in pairs if start]
        self._starts = tuple(start for start, _ in self._pairs)

    def has(self, folder: str, name: str) -> bool:
        if name in self._whole or name.endswith(self._endings) or f"{folder}/{name}" in self._whole:
            return True
        return name.startswith(self._starts) and any(
            name.startswith(start) and name.endswith(end) for start, end in self._pairs
        )


_HIDDEN, _HARMLESS = _Names(HIDDEN_BY_DEFAULT.values()), _Names([NOT_SECRET])


def is_secret(path: str) -> bool:
    """Whether the last name of a path, which is in lower case, is hidden by default."""
    above, _, name = path.rpartition("/")
    folder, original = above.rpartition("/")[2], _COPY_ENDING.sub("", name)
    is_listed = _HIDDEN.has(folder, name) or (original != name and _HIDDEN.has(folder, original))
    return is_listed and not _HARMLESS.has(folder, original)
