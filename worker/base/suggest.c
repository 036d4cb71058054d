#include "worker/base/suggest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 64 };

static bool same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static int least(int a, int b) {
    return a < b ? a : b;
}

int suggestion_distance(const char *a, const char *b) {
    const int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST);
    int cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] =
                least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[rows][columns];
}

void suggestion_consider(suggestion *search, const char *name) {
    const int distance = suggestion_distance(search->given, name);
    if (!search->nearest || distance < search->distance) {
        search->nearest = name;
        search->distance = distance;
    }
}

bool suggestion_is_close(const suggestion *search) {
    return search->nearest && search->distance <= 1 + (int)strlen(search->nearest) / 4;
}
