// What C++ adds: comdats, virtual calls and thunks, constructors that return `this`, and static initialisation.
#include "check.h"

void operator delete(void *, unsigned) noexcept {}
extern "C" void __cxa_pure_virtual() { fail("pure"); }

static int alive;

struct Shape {
    Shape() { alive++; }
    Shape(const Shape &) { alive++; }
    virtual ~Shape() { alive--; }
    virtual double area() const = 0;
};

struct Named {
    virtual char initial(int, int, int, int offset) const { return '?'; }
};

template <class T> struct Square : Shape, Named {
    T side;
    __attribute__((noinline)) Square(T side) : side(side) {}
    double area() const override { return side * side; }
    char initial(int, int, int, int offset) const override { return 'S' + offset + side; }
};

OPAQUE int same(int n) { return n; }

template <int N> struct Counter { static int value; };
template <int N> int Counter<N>::value = same(N);

struct Early { int seen = same(8); } early;

OPAQUE Square<float> doubled(Square<float> square) { return Square<float>(square.side * 2); }
OPAQUE double through(const Shape &shape, double (Shape::*method)() const) { return (shape.*method)(); }

int main() {
    {
        Square<int> whole(3);
        Square<float> half = doubled(Square<float>(0.25f));
        CHECK(alive == 2 && through(whole, &Shape::area) == 9 && through(half, &Shape::area) == 0.25);
        CHECK(HIDE(static_cast<Named *>(&whole))->initial(0, 0, 0, -3) == 'S');
    }
    CHECK(alive == 0 && early.seen == 8 && Counter<3>::value == 3);
    return 0;
}
