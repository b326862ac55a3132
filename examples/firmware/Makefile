# A pre-emptive kernel for the Cortex-M55 of QEMU's mps3-an547 board. clang writes bitcode, and lanec takes llc's place.
#
#   make run               with floats in hardware
#   make run FLOAT=soft    with no use of the FPU
#   make debug             in gdb

FLOAT ?= hard
CLANG ?= clang-22
LLC ?= lanec llc
GDB ?= gdb-multiarch

BUILD := build/$(FLOAT)
IMAGE := $(BUILD)/firmware.elf
OBJECTS := $(addprefix $(BUILD)/,startup.o kernel.o main.o)
FLAGS := --target=thumbv8.1m.main-none-eabi -mcpu=cortex-m55 -mfloat-abi=$(FLOAT) -fshort-enums -Os -g -Wall -Werror
QEMU := qemu-system-arm -M mps3-an547 -nodefaults -nic none -display none -semihosting -kernel $(IMAGE)

.PHONY: run debug clean
.SECONDARY:

$(IMAGE): $(OBJECTS) link.ld
	arm-none-eabi-gcc -mthumb -march=armv8-m.main+fp.dp -mfloat-abi=$(FLOAT) -nostartfiles -T link.ld \
	    -Wl,--gc-sections,-z,noexecstack $(OBJECTS) -o $@

$(BUILD)/%.o: $(BUILD)/%.bc
	$(LLC) -O2 -function-sections -data-sections -filetype=obj $< -o $@

$(BUILD)/%.bc: %.c kernel.h | $(BUILD)
	$(CLANG) $(FLAGS) -c -emit-llvm $< -o $@

$(BUILD)/%.bc: %.cpp kernel.h | $(BUILD)
	$(CLANG) $(FLAGS) -fno-exceptions -fno-rtti -c -emit-llvm $< -o $@

$(BUILD):
	mkdir -p $@

run: $(IMAGE)
	$(QEMU)

debug: $(IMAGE)
	$(GDB) $(IMAGE) -ex 'target remote | $(QEMU) -S -gdb stdio' $(GDBFLAGS)

clean:
	rm -rf build
