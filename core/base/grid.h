#pragma once

#include <functional>

#include "core/base/region.h"

namespace eindb {

/// A shape cut into equal cells, which are numbered in row-major order. Cells on the far edges are
/// smaller. Storage blocks, spill tiles and the executor's boxes are all cells of a grid.
class Grid {
public:
    /// Each extent of `cell` is at least 1, and may exceed that of `shape`.
    Grid(Shape shape, Shape cell);

    /// Cells that are consecutive row-major runs of at most `elements`: whole trailing axes, and a
    /// power of two along the axis before them. The cell never depends on `shape[0]`, so appending
    /// rows renumbers nothing. The powers of two make the cells of a smaller `elements` nest in
    /// those of a larger, which lets the executor borrow stored blocks instead of copying them.
    static Grid sequential(const Shape& shape, Index elements);

    /// As `sequential`, but cells first reach `grain` on each axis, even if that passes `elements`.
    static Grid with_grain(const Shape& shape, const Shape& grain, Index elements);

    const Shape& shape() const { return shape_; }
    const Shape& cell() const { return cell_; }
    /// The number of cells along each axis.
    const Shape& counts() const { return counts_; }
    /// The number of cells: 0 for an empty shape, 1 for rank 0.
    Index size() const { return size_; }

    /// Whether each cell is one row-major run, however many rows there come to be. Otherwise the
    /// cells are called tiles.
    bool is_sequential() const;

    Region region(Index number) const;
    /// The number of elements in that region.
    Index cell_size(Index number) const;
    Index cell_of(const Coordinate& coordinate) const;

    /// The part of a region that falls in one cell.
    struct Overlap {
        Index number = 0;
        Region in_cell;    ///< Counted from the cell's corner.
        Region in_region;  ///< The same elements, as positions in the region.
    };

    /// Visits, in order, each cell that holds an element of `region`.
    void for_each_overlap(const Region& region,
                          const std::function<void(const Overlap&)>& visit) const;

    /// How many cells lie wholly in `region`.
    Index cells_within(const Region& region) const;

private:
    Shape shape_;
    Shape cell_;
    Shape counts_;
    Index size_;
};

/// The cell of `Grid::with_grain`, cut to the shape. It serves shapes too large for a grid too.
Shape grown_cell(const Shape& shape, const Shape& grain, Index elements);

}  // namespace eindb
