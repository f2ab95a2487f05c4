"""Fetching uv, the installer of Python packages, and running it."""

import hashlib
import io
import os
import platform
import re
from html import unescape
from pathlib import Path
from urllib.parse import quote, urljoin
from zipfile import ZipFile

from qgis.core import QgsBlockingNetworkRequest, QgsNetworkAccessManager, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkRequest

from .interpreter import foreign_environment
from .processes import Process, check_cancelled

VERSION = "0.14.0"
SYSTEMS = {"Windows": "win_", "Darwin": "macosx_", "Linux": "manylinux"}
MACHINES = {"x86_64": "x86_64|amd64", "amd64": "x86_64|amd64", "arm64": "arm64|aarch64", "aarch64": "arm64|aarch64"}
MEBIBYTES = {"KiB": 1 / 1024, "MiB": 1, "GiB": 1024}


class UvError(Exception):
    """uv failed. The text is the end of what it said."""


def _download(url: str, feedback: QgsProcessingFeedback) -> bytes:
    """Through QGIS, which knows the user's proxy and certificates."""
    request = QgsBlockingNetworkRequest()
    outcome = request.get(QNetworkRequest(QUrl(url)), True, feedback)
    check_cancelled(feedback)
    if outcome != QgsBlockingNetworkRequest.ErrorCode.NoError:
        raise QgsProcessingException(
            f"{QUrl(url).host()} could not be reached: {request.errorMessage()}. Check the connection, and the proxy "
            "under Settings > Options > Network. With no connection, give a folder of WHEELS."
        )
    return bytes(request.reply().content())


def _wheel(index: str, wheels: Path | None, feedback: QgsProcessingFeedback) -> bytes:
    system, machine = SYSTEMS.get(platform.system()), MACHINES.get(platform.machine().lower())
    if not system or not machine:
        raise QgsProcessingException(f"The engine has no build for {platform.system()} on {platform.machine()}.")
    ending = rf"-py3-none-{system}[\w.]*(?:{machine})\.whl"
    if wheels:
        found = sorted(path for path in wheels.glob("uv-*.whl") if re.search(ending, path.name))
        if not found:
            raise QgsProcessingException(f"WHEELS has no wheel of uv for this computer: {wheels}")
        return found[-1].read_bytes()
    page = f"{index.rstrip('/')}/uv/"
    listing = _download(page, feedback).decode(errors="replace")
    link = re.search(rf'href="([^"]*uv-{re.escape(VERSION)}{ending})#sha256=(\w+)"', listing)
    if not link:
        raise QgsProcessingException(f"{page} does not list uv {VERSION} for this computer.")
    content = _download(urljoin(page, unescape(link[1])), feedback)
    if hashlib.sha256(content).hexdigest() != link[2]:
        raise QgsProcessingException("The download of uv is damaged. Run the installation again.")
    return content


def _proxy() -> dict[str, str]:
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    if not proxy.hostName():
        return {}
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    return {"HTTPS_PROXY": f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"}


class Uv:
    """Keeps all that it writes inside `home`, and heeds none of the user's own uv settings."""

    def __init__(self, home: Path, index: str, wheels: Path | None, feedback: QgsProcessingFeedback) -> None:
        self.feedback, self.cache = feedback, home / "uv-downloads"
        self.program = self.cache / ("uv.exe" if os.name == "nt" else "uv")
        self.cache.mkdir(parents=True, exist_ok=True)
        with ZipFile(io.BytesIO(_wheel(index, wheels, feedback))) as wheel:
            member = next(name for name in wheel.namelist() if name.endswith(f"scripts/{self.program.name}"))
            self.program.write_bytes(wheel.read(member))
        self.program.chmod(0o700)
        inherited = {
            name: value
            for name, value in foreign_environment().items()
            if not name.startswith(("UV_", "CONDA_", "VIRTUAL_ENV"))
        }
        own = {
            "UV_CACHE_DIR": self.cache / "cache",
            "UV_PYTHON_INSTALL_DIR": home / "python",
            "UV_DEFAULT_INDEX": index,
        }
        flags = ["UV_NO_CONFIG", "UV_SYSTEM_CERTS", "NO_COLOR", *["UV_OFFLINE"] * bool(wheels)]
        self.environment = (
            inherited | _proxy() | {name: str(value) for name, value in own.items()} | dict.fromkeys(flags, "1")
        )

    def run(self, *arguments: object, progress: tuple[float, float] = (0, 0)) -> None:
        """`progress` is the span of the bar that the downloads fill."""
        said, sizes, done = [], {}, 0.0
        process = Process([self.program, *arguments], self.environment)
        try:
            for line in (line.decode(errors="replace").strip() for line in process.lines(self.feedback)):
                said.append(line)
                self.feedback.pushConsoleInfo(line)
                if started := re.match(r"Downloading (\S+).* \(([\d.]+) ?(\wiB)\)", line):
                    sizes[started[1]] = float(started[2]) * MEBIBYTES[started[3]]
                elif ended := re.match(r"Download\w+ (\S+)", line):
                    done += sizes.get(ended[1], 0)
                if sizes and line.startswith("Download"):
                    self.feedback.setProgressText(f"Downloaded {done:,.0f} of {sum(sizes.values()):,.0f} MB")
                    self.feedback.setProgress(progress[0] + (progress[1] - progress[0]) * done / sum(sizes.values()))
        finally:
            process.stop()
        if process.exit_code:
            raise UvError(" ".join(said[-6:]))
