// One task makes samples and another smooths them. Neither ever yields, so only pre-emption lets both finish.
#include "kernel.h"

namespace {

// Passes one value at a time from one task to another.
template <typename T> class Mailbox {
    T value;
    bool is_full = false;

  public:
    void put(T next) {
        while (__atomic_load_n(&is_full, __ATOMIC_ACQUIRE)) {}
        value = next;
        __atomic_store_n(&is_full, true, __ATOMIC_RELEASE);
    }

    T take() {
        while (!__atomic_load_n(&is_full, __ATOMIC_ACQUIRE)) {}
        T taken = value;
        __atomic_store_n(&is_full, false, __ATOMIC_RELEASE);
        return taken;
    }
};

// A task that adds itself before `main` runs.
struct Task {
    explicit Task(void (*entry)()) { kernel_add_task(entry); }
};

Mailbox<float> samples;

__attribute__((noinline)) void print_number(unsigned number) {
    char text[12], *start = text + sizeof text;
    *--start = 0;
    *--start = '\n';
    do *--start = '0' + number % 10;
    while (number /= 10);
    supervisor_call(SERVICE_PRINT, reinterpret_cast<uintptr_t>(start));
}

void report(float level) { print_number(static_cast<unsigned>(level * 100)); }

void produce() {
    for (float sample = 1;; sample *= 1.5f) samples.put(sample);
}

void smooth() {
    float level = 0;
    for (int count = 0; count < 6; count++) {
        level += (samples.take() - level) / 2;
        report(level);
    }
    supervisor_call(SERVICE_EXIT, 0);
}

const Task producer(produce), smoother(smooth);

} // namespace

int main() { kernel_start(); }
