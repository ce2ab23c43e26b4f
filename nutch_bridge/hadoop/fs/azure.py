"""A container on Azure Blob Storage or Data Lake Storage."""

import os
import re
from dataclasses import dataclass

from pyarrow import fs

from nutch_bridge.errors import UsageError
from nutch_bridge.hadoop.fs.backend import Backend, Clients, Site, endpoint_in
from nutch_bridge.hadoop.fs.objects import Bucket

_AUTHORITY = re.compile(r"(?P<container>[a-z0-9$-]+)@(?P<account>[a-z0-9]+)\.(?:blob|dfs)\.(?P<cloud>[a-z0-9.-]+)")


@dataclass(frozen=True)
class AzureBackend(Backend):
    container: str = ""
    account: str = ""
    cloud: str = ""
    """Such as core.windows.net."""
    endpoint: str | None = None
    """An emulator, whose paths begin with the account."""
    is_remote = True

    def connect(self) -> fs.FileSystem:
        scheme, _, emulator = (self.endpoint or "https://").partition("://")
        where = {f"{api}_storage_authority": emulator or f".{api}.{self.cloud}" for api in ("blob", "dfs")}
        where |= {f"{api}_storage_scheme": scheme for api in ("blob", "dfs")}
        client = fs.AzureFileSystem(self.account, **where, **self._login())
        return fs.PyFileSystem(Bucket(client, self.container, lists_folders=True))

    def remedy(self, error: Exception) -> str:
        if re.search("Authenticat|Authoriz|Credential|token", str(error), re.IGNORECASE):
            return "Set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or log in as someone who may list and read"
        return f"Check that {self.endpoint or f'the storage account {self.account}'} can be reached"

    def _login(self) -> dict[str, str]:
        """Given none, the Azure SDK looks in its usual places."""
        site, hosts = Site(), [f"{self.account}.{api}.{self.cloud}" for api in ("dfs", "blob")]
        if (token := os.environ.get("AZURE_STORAGE_SAS_TOKEN")) and not os.environ.get("AZURE_STORAGE_KEY"):
            return {"sas_token": f"?{token.removeprefix('?')}"}
        key = os.environ.get("AZURE_STORAGE_KEY") or site.get(*(f"fs.azure.account.key.{host}" for host in hosts))
        return {"account_key": key} if key else {}


def backend(scheme: str, authority: str, clients: Clients, site: Site) -> AzureBackend:
    """It always uses TLS, whether or not the scheme ends in s."""
    if not (parts := _AUTHORITY.fullmatch(authority)):
        raise UsageError(f"a path on Azure is like {scheme}://container@account.dfs.core.windows.net/crawl")
    return AzureBackend(
        f"{scheme}://{authority}", **parts.groupdict(), endpoint=endpoint_in("NUTCH_BRIDGE_AZURE_ENDPOINT")
    )
