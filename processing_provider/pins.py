"""The Python and the packages that this version of the plugin needs in its engine."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
REQUIREMENTS = ROOT / "requirements.txt"
PYTHON = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
OLDEST_MACOS = 15
# In an installed engine, this file says what it was built from.
RECORD = "gossan-pins.txt"


def _pins() -> str:
    return f"# Python {PYTHON}\n{REQUIREMENTS.read_text(encoding='utf-8')}"


def record_pins(engine: Path) -> None:
    (engine / RECORD).write_text(_pins(), encoding="utf-8")


def is_up_to_date(engine: Path) -> bool:
    return (engine / RECORD).is_file() and (engine / RECORD).read_text(encoding="utf-8") == _pins()


def mac_obstacle(machine: str, kernel: str, release: str) -> str:
    """Why the packages have no build for this Mac, if they have none.

    Under Rosetta the machine is given as x86_64, but the kernel's version still names Apple's processor.
    """
    if machine != "arm64" and "ARM64" not in kernel:
        return (
            "This Mac has an Intel processor, for which PyTorch is no longer built. "
            "The engine needs a Mac with Apple silicon, Windows or Linux."
        )
    # A program built for an older macOS is told 10.16, whatever the real version is.
    if release != "10.16" and int(release.partition(".")[0]) < OLDEST_MACOS:
        return f"The engine needs macOS {OLDEST_MACOS} or later, and this Mac has {release}. Update macOS first."
    return ""
