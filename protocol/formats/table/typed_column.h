#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "protocol/formats/table/survey.h"
#include "protocol/formats/table/text_table.h"

namespace eindb::table {

/// One column of a `TextTable`, and the dtype that holds all of it. Errors name the line.
class TypedColumn {
public:
    /// `name` is for messages, and is empty for a column that stands for a whole matrix. `stated`
    /// is the format of `date_format=`, or null.
    TypedColumn(const TextTable& table, std::size_t column, std::string name,
                const Dialect& dialect, const DateFormat* stated, std::optional<DType> wanted);

    DType dtype() const { return dtype_; }
    bool has_stated_format() const { return format_ != nullptr && format_ == stated_; }

    /// Why the column is text, if it was probably not meant to be.
    std::optional<std::string> doubt() const;

    Expr values(const Shape& shape, Stager& stager) const;

private:
    DType infer() const;
    const DateFormat* choose_date_format() const;
    void check_one_reading(const std::vector<const DateFormat*>& formats) const;
    TimeUnit finest_unit() const;

    bool is_gap(std::string_view cell) const;
    Datetime date_of(std::string_view cell) const;
    std::string_view string_of(std::string_view cell) const;

    /// Visits each cell, without the blanks around it.
    void for_each(const std::function<void(std::string_view)>& visit) const;
    /// "line 7, column 'a': 'x'", for the first cell that `is_odd`.
    std::string first_cell(const std::function<bool(std::string_view)>& is_odd) const;
    std::string place_of(Index row) const;
    /// Calls `step`, and adds the row's place to its error.
    template <class Step>
    void at_row(Index row, const Step& step) const {
        try {
            step();
        } catch (const Error& error) {
            throw Error(error.code(), place_of(row) + ": " + error.what());
        }
    }
    std::string dtype_advice(std::string_view dtype) const;

    const TextTable& table_;
    std::size_t column_;
    std::string name_;
    const Dialect& dialect_;
    const DateFormat* stated_;
    bool is_inferred_;
    Survey survey_;
    /// Of its dates; null if they are all ISO 8601.
    const DateFormat* format_ = nullptr;
    DType dtype_;
};

}  // namespace eindb::table
