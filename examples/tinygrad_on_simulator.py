"""Runs tensor programs through lanec's tinygrad compiler on lanec's simulator, and checks them on tinygrad's CPU device.

With `--time` it then compiles the same kernels with tinygrad's own in-process LLVM, and compares the times.
"""

import argparse
import functools
import importlib
import json
import math
import pickle
import random
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import types
from collections.abc import Callable
from pathlib import Path

import lanec_tinygrad
from tinygrad import Device, Tensor
from tinygrad.codegen import to_program_cache
from tinygrad.device import Allocator, Compiled, Compiler, Program, TinyELF
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support.elf import elf_loader

ARCH = "gfx1100"
TOLERANCE = 1e-4
# Each is an operation, and the shapes of its arguments.
PROGRAMS: dict[str, tuple[Callable[..., Tensor], list[tuple[int, ...]]]] = {
    "matrix product": (Tensor.matmul, [(64, 64), (64, 64)]),
    "softmax": (Tensor.softmax, [(32, 128)]),
    "convolution": (Tensor.conv2d, [(1, 4, 16, 16), (8, 4, 3, 3)]),
}


class HostMemory(Allocator):
    def _alloc(self, size: int, options: object) -> memoryview:
        return memoryview(bytearray(size))

    def _offset(self, buf: memoryview, size: int, offset: int) -> memoryview:
        return buf[offset : offset + size]

    def _copyin(self, dest: memoryview, src: memoryview) -> None:
        dest[:] = src

    def _copyout(self, dest: memoryview, src: memoryview) -> None:
        dest[:] = src


class SimulatedKernel(Program):
    def __init__(self, dev: Compiled, obj: TinyELF) -> None:
        # tinygrad's AMD runtime takes the start of `.rodata` for the kernel's descriptor.
        _, sections, relocations = elf_loader(obj.lib)
        assert any(section.name == ".rodata" for section in sections) and not relocations
        self.obj = obj

    def __call__(self, *buffers: memoryview, global_size: list[int], local_size: list[int], **_: object) -> None:
        arguments = [{"buffer": "u8", "hex": buffer.hex()} for buffer in buffers]
        launch = {"kernel": self.obj.name, "groups": global_size, "group_size": local_size, "args": arguments}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "launch.json").write_text(json.dumps(launch))
            command = ["lanec", "run", "-", "--launch", f"{folder}/launch.json"]
            outcome = json.loads(subprocess.check_output(command, input=self.obj.lib))
        for buffer, result in zip(buffers, outcome["args"], strict=True):
            buffer[:] = bytes.fromhex(result["hex"])


class SimulatorDevice(Compiled):
    def __init__(self, device: str) -> None:
        super().__init__(device, HostMemory(self), [AMDLLVMRenderer], SimulatedKernel, arch=ARCH)


def results(device: str, operation: Callable[..., Tensor], shapes: list[tuple[int, ...]]) -> list[float]:
    numbers = random.Random(1)
    tensors = [Tensor([numbers.uniform(-1, 1) for _ in range(math.prod(shape))], device=device) for shape in shapes]
    return operation(*(tensor.reshape(shape) for tensor, shape in zip(tensors, shapes))).flatten().tolist()


def check(compiler: Compiler) -> dict[str, list[str]]:
    """Runs each program on both devices, and gives the text of its kernels."""
    texts = {}
    for name, program in PROGRAMS.items():
        expected = results("CPU", *program)
        to_program_cache.clear()
        pairs = zip(results("SIMULATOR", *program), expected, strict=True)
        assert all(abs(ours - theirs) < TOLERANCE for ours, theirs in pairs), name
        # A kernel's last two parts are its text and its object, which a worker process may have made.
        objects = {kernel.src[-2].arg: kernel.src[-1].arg for kernel in to_program_cache.values()}
        assert objects and all(compiler.compile(text) == made for text, made in objects.items()), name
        texts[name] = list(objects)
        print(f"{name}: the same as on the CPU")
    return texts


def least_time(compiler: Compiler, texts: list[str], runs: int) -> float:
    timers = [timeit.Timer(functools.partial(compiler.compile, text), timer=time.process_time) for text in texts]
    return sum(min(timer.repeat(runs, number=1)) for timer in timers)


def compare_times(ours: Compiler, kernels: dict[str, list[str]]) -> None:
    del sys.modules[lanec_tinygrad.LLVM_MODULE]
    theirs, ratios = importlib.import_module(lanec_tinygrad.LLVM_MODULE).AMDLLVMCompiler(ARCH), []
    for name, texts in kernels.items():
        lanec, llvm = least_time(ours, texts, 200), least_time(theirs, texts, 10)
        ratios.append(llvm / lanec)
        print(f"{name}: lanec {lanec * 1e3:.3f} ms, LLVM {llvm * 1e3:.1f} ms, {ratios[-1]:.1f} times")
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", action="store_true", help="compare compile times with LLVM's")
    arguments = parser.parse_args()

    lanec_tinygrad.install()
    # tinygrad finds a device by the name of its module.
    runtime = sys.modules.setdefault("tinygrad.runtime.ops_simulator", types.ModuleType("ops_simulator"))
    vars(runtime)["SimulatorDevice"] = SimulatorDevice
    compiler = pickle.loads(pickle.dumps(Device["SIMULATOR"].compiler))
    kernels = check(compiler)
    assert "libLLVM" not in Path("/proc/self/maps").read_text()
    if arguments.time:
        compare_times(compiler, kernels)


if __name__ == "__main__":
    main()
