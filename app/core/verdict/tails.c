#include "app/core/verdict/tails.h"

#include <math.h>

double normal_tail(double z) { return 0.5 * erfc(z * M_SQRT1_2); }

double normal_tail_point(double chance) {
    double low = -40, high = 40;
    for (int halving = 0; halving < 64; halving++) {
        double middle = (low + high) / 2;
        *(normal_tail(middle) > chance ? &low : &high) = middle;
    }
    return low;
}

static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function, by its continued fraction, which is quick for x below the mean. */
static double incomplete_beta(double x, double a, double b) {
    double above = 1, below = 0, fraction = 1;
    for (int i = 1; i < 1000; i++) {
        double m = floor(i / 2.0);
        double term = x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + i - 1) * (a + i));
        above = 1 + term / above;
        below = 1 / (1 + term * (i == 1 ? 0 : below));
        fraction *= above * below;
        if (fabs(above * below - 1) < 1e-15) break;
    }
    return exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) / (a * fraction);
}

double student_tail(double t, double degrees) {
    if (t == 0) return 0.5;
    double a = degrees / 2, x = degrees / (degrees + t * t);
    double both =
        x < (a + 1) / (a + 2.5) ? incomplete_beta(x, a, 0.5) : 1 - incomplete_beta(t * t / (degrees + t * t), 0.5, a);
    return t > 0 ? both / 2 : 1 - both / 2;
}
