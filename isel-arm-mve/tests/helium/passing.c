// Vectors of many shapes, among scalars that leave gaps in the registers. CALLEES selects one half of the program.
#include "check.h"

#define VECTOR(name, lane, lanes) typedef lane name __attribute__((vector_size(lanes * sizeof(lane))));
VECTOR(Bytes, char, 8) VECTOR(Shorts, short, 4) VECTOR(Pair, int, 2) VECTOR(Ints, int, 4) VECTOR(Many, int, 8)
VECTOR(Halves, _Float16, 4) VECTOR(Two, float, 2) VECTOR(Floats, float, 4) VECTOR(Eight, float, 8)
VECTOR(Longs, long long, 2) VECTOR(Doubles, double, 2)
typedef struct { Shorts first, second; } Narrow;
typedef struct { Floats first, second; } Wide;

#define PARAMETERS                                                                                             \
    int first, Bytes a, float b, double c, Floats d, Shorts e, Two f, Ints g, Doubles h, Halves i, Eight j,    \
        Pair k, Many l, Narrow m, Floats n, Wide o, Longs p, int last
Floats many(PARAMETERS);
Bytes doubled(Bytes);
Narrow narrow(Narrow, int);
Wide wide(float, Wide);
float eight(float, Floats, Floats, Eight, float);

#ifdef CALLEES
Floats many(PARAMETERS) {
    CHECK(first == 1); CHECK(a[7] == 8); CHECK(b == 2 && c == 3); CHECK(d[0] == 1 && d[3] == 4); CHECK(e[3] == 4);
    CHECK(f[1] == 2); CHECK(g[3] == 4); CHECK(h[1] == 2); CHECK(i[3] == 4); CHECK(j[0] == 1 && j[7] == 8);
    CHECK(k[1] == 2); CHECK(l[7] == 8); CHECK(m.second[1] == 6); CHECK(n[2] == 3); CHECK(o.second[1] == 6);
    CHECK(p[1] == 2); CHECK(last == 9);
    return d + n;
}
Bytes doubled(Bytes a) { return a + a; }
Narrow narrow(Narrow both, int more) { return both.second[1] += more, both; }
Wide wide(float more, Wide both) { return both.second[1] += more, both; }
float eight(float a, Floats b, Floats c, Eight d, float e) { return a + b[1] + c[2] + d[0] + d[7] + e; }
#else
#define TWO {1, 2}
#define FOUR {1, 2, 3, 4}
#define EIGHT {1, 2, 3, 4, 5, 6, 7, 8}
int main(void) {
    Narrow shorts = {FOUR, {5, 6}};
    Wide floats = {FOUR, {5, 6}};
    Floats sum = many(1, (Bytes)EIGHT, 2, 3, (Floats)FOUR, (Shorts)FOUR, (Two)TWO, (Ints)FOUR, (Doubles)TWO,
                      (Halves)FOUR, (Eight)EIGHT, (Pair)TWO, (Many)EIGHT, shorts, (Floats)FOUR, floats, (Longs)TWO, 9);
    CHECK(sum[3] == 8);
    CHECK(doubled((Bytes)EIGHT)[7] == 16);
    CHECK(narrow(shorts, 1).second[1] == 7);
    CHECK(wide(1, floats).second[1] == 7);
    CHECK(eight(100, (Floats)FOUR, (Floats)FOUR, (Eight)EIGHT, 1000) == 1114);
    return 0;
}
#endif
