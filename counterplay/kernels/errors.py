"""Numba's pages on a kernel that does not compile, cut to the line and the cause."""

import re
from pathlib import Path

import numba

_LIBRARIES = Path(numba.__file__).parent, Path(__file__).parents[1]
_ALLOCATION = "NRT required|Only accept returning of array"


class CompilationError(TypeError):
    """A kernel does not compile. Numba's whole message is in `__cause__`."""

    @classmethod
    def of(cls, error: Exception) -> "CompilationError":
        """With the innermost cause, and the innermost line that is neither ours nor numba's."""
        text = re.sub(r"\x1b\[\d*m| at 0x\w+", "", str(error))
        places = (
            (Path(path), line) for path, line in re.findall(r" at (.+) \((\d+)\)$", text, re.M)
        )
        own = (
            f" ({path.name}, line {line})"
            for path, line in places
            if not any(map(path.is_relative_to, _LIBRARIES))
        )
        innermost = re.split(r'File "|During:', text)[0].rpartition("Failed in")[2]
        cause = " ".join(innermost.partition("\n")[2].partition("There are")[0].split())[:300]
        if re.search(_ALLOCATION, text):
            cause = (
                "a lean kernel, and what it calls, may not allocate, as arithmetic on whole arrays "
                "and their max() do: write a loop, or use the decorator kernel"
            )
        return cls(f"a kernel does not compile{next(own, '')}: {cause}")
