"""Starts the command that an installed package carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("bin") / "numkiln"
    if not program.exists():
        sys.exit("numkiln: only an installed package has the command; a build has it at its top")
    # It then finds NVRTC and cuFFT in NVIDIA's wheels, as the package does.
    wheels = [
        folder
        for place in sys.path
        if os.path.isabs(place)
        for folder in Path(place).glob("nvidia/*/lib")
    ]
    folders = [os.environ.get("LD_LIBRARY_PATH"), *wheels]
    search = ":".join(str(folder) for folder in folders if folder)
    # Python ignores it, and a program that it starts would too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program, ["numkiln", *sys.argv[1:]], os.environ | {"LD_LIBRARY_PATH": search})


if __name__ == "__main__":
    main()
