#include "cpu/spectrum_signs.h"

#include <float.h>
#include <math.h>

/* For each value. Two or three are usual, and a search that gives up spoils only signs. */
enum { MOST_SWEEPS = 30 };

typedef struct rotation {
    double cos, sin, length;
} rotation;

/* Any vector will do that no eigenvector is likely to be perpendicular to. */
static double probe_cell(int index)
{
    return fmod((index + 1.0) * (index + 2.0) * M_LN2, 1) + 0.25;
}

bool lin_opposes_probe(const double *vector, int64_t step, int size, double product)
{
    double own = 0;
    for (int i = 0; i < size; i++)
        own += probe_cell(i) * vector[i * step];
    return fabs(own + product) < 0.01 * fabs(product);
}

/* The one that turns (a, b) into (length, 0). */
static rotation rotation_of(double a, double b)
{
    double length = hypot(a, b);
    return length == 0 ? (rotation){1, 0, 0} : (rotation){a / length, b / length, length};
}

static void rotate(rotation by, double *a, double *b)
{
    double first = by.cos * *a + by.sin * *b;
    *b = by.cos * *b - by.sin * *a;
    *a = first;
}

static void sort_products(double *values, double *products, int size, bool rising)
{
    for (int i = 1; i < size; i++) {
        double value = values[i], product = products[i];
        int place = i;
        for (; place > 0 && (rising ? values[place - 1] > value : values[place - 1] < value);
             place--) {
            values[place] = values[place - 1];
            products[place] = products[place - 1];
        }
        values[place] = value;
        products[place] = product;
    }
}

/* LAPACK skips a reflection that would only negate one cell, and SystemDS makes it. */
static double skipped_sign(double tau, double cell)
{
    return tau == 0 && cell != 0 ? -1 : 1;
}

/* ---- Three diagonals: implicit QL steps with Wilkinson's shift ------------------------------ */

/* Here the larger of a rotation's cosine and sine is positive. */
static rotation upright_rotation_of(double a, double b)
{
    rotation turn = rotation_of(a, b);
    bool negative = (fabs(b) >= fabs(a) ? b : a) < 0;
    return negative ? (rotation){-turn.cos, -turn.sin, -turn.length} : turn;
}

static void sweep_up(lin_band band, int first, int last, double *products)
{
    double *d = band.diagonal, *e = band.beside;
    double gap = (d[first + 1] - d[first]) / (2 * e[first]), root = sqrt(1 + gap * gap);
    double pivot = d[last] - d[first] + e[first] / (gap < 0 ? gap - root : gap + root);
    double carried = 0;
    rotation turn = {1, 1, 0};
    for (int i = last - 1; i >= first; i--) {
        double kept = turn.cos * e[i];
        turn = upright_rotation_of(pivot, turn.sin * e[i]);
        e[i + 1] = turn.length;
        d[i + 1] -= carried;
        if (turn.length == 0) {
            e[last] = 0;
            return;
        }
        double change = (d[i] - d[i + 1]) * turn.sin + 2 * turn.cos * kept;
        carried = turn.sin * change;
        d[i + 1] += carried;
        pivot = turn.cos * change - kept;
        rotate(turn, &products[i + 1], &products[i]);
    }
    d[first] -= carried;
    e[first] = pivot;
    e[last] = 0;
}

static void drop_negligible(lin_band band)
{
    double largest = 0;
    for (int i = 0; i < band.size; i++)
        largest = fmax(largest, fmax(fabs(band.diagonal[i]), fabs(band.beside[i])));
    for (int i = 0; i < band.size; i++) {
        if (fabs(band.diagonal[i]) <= DBL_EPSILON / 2 * largest) band.diagonal[i] = 0;
        if (fabs(band.beside[i]) <= DBL_EPSILON / 2 * largest) band.beside[i] = 0;
    }
}

/* The end of the rows from `first` that still depend on one another. */
static int last_coupled(lin_band band, int first)
{
    int last = first;
    for (; last < band.size - 1; last++) {
        double scale = fabs(band.diagonal[last]) + fabs(band.diagonal[last + 1]);
        if (scale + fabs(band.beside[last]) == scale) break;
    }
    return last;
}

void lin_probe_eigenvectors(lin_band band, const double *tau, double *products)
{
    double sign = 1;
    band.beside[band.size - 1] = 0;
    for (int i = 0; i < band.size; i++) {
        products[i] = sign * probe_cell(i);
        double next = i < band.size - 1 ? skipped_sign(tau[i], band.beside[i]) : 1;
        band.beside[i] *= sign * next;
        sign = next;
    }
    drop_negligible(band);
    for (int first = 0; first < band.size; first++)
        for (int sweep = 0; sweep < MOST_SWEEPS && last_coupled(band, first) > first; sweep++)
            sweep_up(band, first, last_coupled(band, first), products);
    sort_products(band.diagonal, products, band.size, true);
}

/* ---- Two diagonals: Golub and Kahan's steps ------------------------------------------------- */

static double shifted_square(lin_band band, int first, int last, double scale)
{
    double corner = band.diagonal[last] / scale, above = band.diagonal[last - 1] / scale;
    double beside = band.beside[last - 1] / scale, top = band.diagonal[first] / scale;
    double gap = ((above + corner) * (above - corner) + beside * beside) / 2;
    double coupling = (corner * beside) * (corner * beside), root = sqrt(gap * gap + coupling);
    double shift = root == 0 ? 0 : coupling / (gap < 0 ? gap - root : gap + root);
    return (top + corner) * (top - corner) + shift;
}

static void sweep_down(lin_band band, int first, int last, double *products)
{
    double *d = band.diagonal, *e = band.beside;
    double scale = fmax(fmax(fabs(d[last]), fabs(d[last - 1])), fabs(e[last - 1]));
    scale = fmax(scale, fmax(fabs(d[first]), fabs(e[first])));
    double pivot = shifted_square(band, first, last, scale);
    double bulge = d[first] / scale * (e[first] / scale);
    for (int i = first; i < last; i++) {
        rotation right = rotation_of(pivot, bulge);
        if (i > first) e[i - 1] = right.length;
        bulge = 0;
        rotate(right, &d[i], &e[i]);
        rotate(right, &bulge, &d[i + 1]);
        rotate(right, &products[i], &products[i + 1]);

        rotation left = rotation_of(d[i], bulge);
        d[i] = left.length;
        bulge = 0;
        rotate(left, &e[i], &d[i + 1]);
        rotate(left, &bulge, &e[i + 1]);
        pivot = e[i];
    }
}

/* A zero at the end of the diagonal lets the cell above it be chased up and out. */
static void clear_column(lin_band band, int first, int last, double *products)
{
    double chased = band.beside[last - 1];
    band.beside[last - 1] = 0;
    for (int i = last - 1; i >= first; i--) {
        rotation right = rotation_of(band.diagonal[i], chased);
        band.diagonal[i] = right.length;
        chased = 0;
        if (i > first) rotate(right, &band.beside[i - 1], &chased);
        rotate(right, &products[i], &products[last]);
    }
}

/* And a zero elsewhere on it, the cell to its right. */
static void clear_row(lin_band band, int row, int last)
{
    double chased = band.beside[row];
    band.beside[row] = 0;
    for (int i = row + 1; i <= last; i++) {
        rotation left = rotation_of(band.diagonal[i], chased);
        band.diagonal[i] = left.length;
        chased = 0;
        rotate(left, &band.beside[i], &chased);
    }
}

/* Zeroes the cell if it is negligible beside its neighbours, and says whether it did. */
static bool vanishes(double *cell, double before, double after)
{
    if (fabs(*cell) > DBL_MIN + DBL_EPSILON * (fabs(before) + fabs(after))) return false;
    *cell = 0;
    return true;
}

/* Takes a step toward the value in row `last`. False once that has been found. */
static bool approach(lin_band band, int last, double *products)
{
    double *d = band.diagonal, *e = band.beside;
    int first = last;
    while (first > 0 && !vanishes(&e[first - 1], d[first - 1], d[first]))
        first--;
    if (first == last) return false;

    int zero = last;
    while (zero >= first && !vanishes(&d[zero], e[zero], zero > first ? e[zero - 1] : 0))
        zero--;
    if (zero < first)
        sweep_down(band, first, last, products);
    else if (zero == last)
        clear_column(band, first, last, products);
    else
        clear_row(band, zero, last);
    return true;
}

void lin_probe_right_vectors(lin_band band, int rows, const double *left_tau,
                             const double *right_tau, double *products)
{
    double sign = 1;
    band.beside[band.size - 1] = 0;
    for (int i = 0; i < band.size; i++) {
        products[i] = sign * probe_cell(i);
        double left = i < rows - 1 ? skipped_sign(left_tau[i], band.diagonal[i]) : 1;
        double next = i < band.size - 2 ? skipped_sign(right_tau[i], band.beside[i]) : 1;
        band.diagonal[i] *= left * sign;
        band.beside[i] *= left * next;
        sign = next;
    }
    for (int last = band.size - 1; last >= 0; last--) {
        for (int sweep = 0; sweep < MOST_SWEEPS && approach(band, last, products);)
            sweep++;
        if (band.diagonal[last] <= 0) products[last] = -products[last];
        band.diagonal[last] = fabs(band.diagonal[last]);
    }
    sort_products(band.diagonal, products, band.size, false);
}
