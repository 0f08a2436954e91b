#include "cuda/each_cell.cuh"
#include "cuda/reordering.h"

namespace
{

struct picked {
    lin_picks picks;
    lin_tile from;

    __device__ double operator()(int row, int col) const
    {
        int64_t i = picks.columns ? row : lin_pick(&picks, row, from.rows);
        int64_t j = picks.columns ? lin_pick(&picks, col, from.cols) : col;
        return i < 0 || j < 0 ? 0 : row_of(from, i)[j];
    }
};

struct masked {
    lin_triangle_rule rule;
    lin_tile from;

    __device__ double operator()(int row, int col) const
    {
        return lin_triangle_cell(rule, row, col, row_of(from, row)[col]);
    }
};

struct labelled {
    lin_tile labels;

    __device__ double operator()(int row, int col) const
    {
        return lin_truncate(*row_of(labels, row)) == col + 1.0 ? 1 : 0;
    }
};

struct flagged {
    lin_tile vector;

    __device__ double operator()(int row, int) const
    {
        return (vector.rows == 1 ? vector.data[row] : *row_of(vector, row)) != 0 ? 1 : 0;
    }
};

struct placed {
    lin_tile counts;

    __device__ double operator()(int row, int) const
    {
        int64_t first = 0, end = counts.rows;
        while (first < end) {
            int64_t middle = (first + end) / 2;
            if (*row_of(counts, middle) > row)
                end = middle;
            else
                first = middle + 1;
        }
        return (double)(first + 1);
    }
};

} // namespace

cudaError_t lin_launch_pick(cudaStream_t stream, lin_picks picks, lin_tile from, lin_tile out)
{
    return launch_each_cell(stream, picked{picks, from}, out);
}

cudaError_t lin_launch_triangle(cudaStream_t stream, lin_triangle_rule rule, lin_tile from,
                                lin_tile out)
{
    return launch_each_cell(stream, masked{rule, from}, out);
}

cudaError_t lin_launch_one_hot(cudaStream_t stream, lin_tile labels, lin_tile out)
{
    return launch_each_cell(stream, labelled{labels}, out);
}

cudaError_t lin_launch_flags(cudaStream_t stream, lin_tile vector, lin_tile out)
{
    return launch_each_cell(stream, flagged{vector}, out);
}

cudaError_t lin_launch_places(cudaStream_t stream, lin_tile counts, lin_tile out)
{
    return launch_each_cell(stream, placed{counts}, out);
}
