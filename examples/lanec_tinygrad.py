"""lanec as tinygrad's compiler for AMD GPUs, through the C interface and with no LLVM.

Build the library with `cargo build --release -p lanec-capi`, and name it in LANEC_LIBRARY unless the loader finds it.
Then call `install()` before tinygrad opens a device with its LLVM renderer.
"""

import copyreg
import ctypes
import functools
import os
import sys
import threading
import types
import weakref

from tinygrad.device import CompileError, Compiler
from tinygrad.helpers import Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer

LLVM_MODULE = "tinygrad.runtime.support.compiler_llvm"


@functools.cache
def library() -> ctypes.CDLL:
    lanec = ctypes.CDLL(os.environ.get("LANEC_LIBRARY", "liblanec_capi.so"))
    context, text, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    lanec.lanec_context_new.restype = context
    lanec.lanec_context_free.argtypes = [context]
    lanec.lanec_set_option.argtypes = [context, text, text]
    lanec.lanec_compile.argtypes = [context, text, size, ctypes.POINTER(ctypes.c_void_p), ctypes.POINTER(size)]
    lanec.lanec_error.argtypes, lanec.lanec_error.restype = [context], text
    return lanec


class LanecCompiler(Compiler):
    """Compiles the text of tinygrad's LLVM renderer to a code object."""

    def __init__(self, arch: str) -> None:
        # No key for tinygrad's disk cache: compiling takes about as long as a look-up there.
        super().__init__()
        self.arch = arch
        self._lock = threading.Lock()
        self._context = library().lanec_context_new()
        weakref.finalize(self, library().lanec_context_free, self._context)
        for name, value in [("target", arch), ("features", "+cumode")]:
            self._check(library().lanec_set_option(self._context, name.encode(), value.encode()))

    def __reduce__(self) -> tuple[type["LanecCompiler"], tuple[str]]:
        return LanecCompiler, (self.arch,)

    def compile(self, src: str) -> bytes:
        text, start, length = src.encode(), ctypes.c_void_p(), ctypes.c_size_t()
        with self._lock:
            self._check(library().lanec_compile(self._context, text, len(text), start, length))
            return ctypes.string_at(start, length.value)

    def _check(self, status: int) -> None:
        if status != 0:
            raise CompileError(library().lanec_error(self._context).decode())


def install() -> None:
    """Makes tinygrad's AMD LLVM renderer compile with lanec.

    Importing tinygrad's own module of LLVM compilers loads libLLVM. So unless that has happened, a module with only
    this compiler takes its place, and tinygrad's LLVM renderer for the CPU is then not available.
    """
    vars(sys.modules.setdefault(LLVM_MODULE, types.ModuleType(LLVM_MODULE)))["AMDLLVMCompiler"] = LanecCompiler
    # tinygrad compiles in worker processes too, and makes its renderer anew in each.
    copyreg.pickle(AMDLLVMRenderer, lambda renderer: (installed_renderer, (renderer.target,)))


def installed_renderer(target: Target) -> AMDLLVMRenderer:
    install()
    return AMDLLVMRenderer(target)
