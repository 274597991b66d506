#include "core/ops/linalg.h"

#include "core/base/error.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Value run_qr(const Call& call) {
    const std::string& mode = call["mode"].to_text();
    if (mode == "r") return qr(call.tensor("a"), Basis::none)[0];
    if (mode != "reduced" && mode != "complete") {
        fail(ErrorCode::bad_request, "the mode is 'reduced', 'complete' or 'r', not '{:.100}'",
             mode);
    }
    const auto factors = qr(call.tensor("a"), mode == "reduced" ? Basis::reduced : Basis::complete);
    return Value::named_tuple({{"Q", factors[1]}, {"R", factors[0]}});
}

Value run_svd(const Call& call) {
    const Expr given = call.tensor("a");
    const Expr a = call["hermitian"].to_bool() ? hermitian(given, Triangle::lower) : given;
    if (!call["compute_uv"].to_bool()) return svd(a, Basis::none)[0];
    const auto factors = svd(a, call["full_matrices"].to_bool() ? Basis::complete : Basis::reduced);
    return Value::named_tuple({{"U", factors[1]}, {"S", factors[0]}, {"Vh", factors[2]}});
}

Triangle triangle_of(const Call& call) {
    const std::string& letter = call["UPLO"].to_text();
    if (letter == "L" || letter == "l") return Triangle::lower;
    if (letter == "U" || letter == "u") return Triangle::upper;
    fail(ErrorCode::bad_request, "UPLO is 'L' or 'U', not '{:.100}'", letter);
}

Value eigenpairs(const std::vector<Expr>& factors) {
    return Value::named_tuple({{"eigenvalues", factors[0]}, {"eigenvectors", factors[1]}});
}

Value run_cholesky(const Call& call) {
    return cholesky(call.tensor("a"), call["upper"].to_bool() ? Triangle::upper : Triangle::lower);
}

Value run_slogdet(const Call& call) {
    const std::vector<Expr> parts = slogdet(call.tensor("a"));
    return Value::named_tuple({{"sign", parts[0]}, {"logabsdet", parts[1]}});
}

}  // namespace

Family linalg_family() {
    std::vector<Operation> operations{
        {.name = "solve",
         .signature = "a, b",
         .summary = "The x with a @ x == b, for a square matrix or a stack of them.",
         .differentiable = true,
         .run = [](const Call& call) { return solve(call.tensor("a"), call.tensor("b")); }},
        {.name = "inv",
         .signature = "a",
         .summary = "The inverse of a square matrix, or of each in a stack.",
         .differentiable = true,
         .run = [](const Call& call) { return inv(call.tensor("a")); }},
        {.name = "pinv",
         .signature = "a, rcond|rtol=None",
         .summary =
             "The pseudo-inverse, without singular values up to rcond (1e-15) of the largest.",
         .differentiable = true,
         .run =
             [](const Call& call) {
                 const Value& cutoff = call["rcond"];
                 return pinv(call.tensor("a"), cutoff.is_none() ? 1e-15 : cutoff.to_double());
             }},
        {.name = "det",
         .signature = "a",
         .summary = "The determinant of a square matrix, or of each in a stack.",
         .differentiable = true,
         .run = [](const Call& call) { return det(call.tensor("a")); }},
        {.name = "slogdet",
         .signature = "a",
         .summary = "(sign, logabsdet): the determinant in a form that does not overflow.",
         .differentiable = true,
         .gives = Gives::several,
         .run = run_slogdet},
        {.name = "cholesky",
         .signature = "a, *, upper=False",
         .summary = "The lower triangular L with L @ L.conj().mT == a, or its upper adjoint.",
         .differentiable = true,
         .run = run_cholesky},
        {.name = "qr",
         .signature = "a, mode='reduced'",
         .summary =
             "(Q, R) with Q @ R == a. The mode 'complete' makes Q square, and 'r' gives R alone.",
         .differentiable = true,
         .gives = Gives::several,
         .run = run_qr},
        {.name = "svd",
         .signature = "a, full_matrices=True, compute_uv=True, hermitian=False",
         .summary = "(U, S, Vh): the singular values, largest first, between their vectors.",
         .differentiable = true,
         .gives = Gives::several,
         .run = run_svd},
        {.name = "svdvals",
         .signature = "x|a",
         .summary = "The singular values, largest first.",
         .differentiable = true,
         .run = [](const Call& call) { return svd(call.tensor("x"), Basis::none)[0]; }},
        {.name = "eigh",
         .signature = "a, UPLO='L'",
         .summary = "(eigenvalues, eigenvectors) of a Hermitian matrix, smallest first, from one "
                    "triangle.",
         .differentiable = true,
         .gives = Gives::several,
         .run =
             [](const Call& call) {
                 return eigenpairs(eigh(call.tensor("a"), triangle_of(call), true));
             }},
        {.name = "eigvalsh",
         .signature = "a, UPLO='L'",
         .summary = "The eigenvalues of a Hermitian matrix, smallest first.",
         .differentiable = true,
         .run =
             [](const Call& call) { return eigh(call.tensor("a"), triangle_of(call), false)[0]; }},
        {.name = "eig",
         .signature = "a",
         .summary = "(eigenvalues, eigenvectors) of any square matrix; real if all of them are.",
         .gives = Gives::several,
         .run = [](const Call& call) { return eigenpairs(eig(call.tensor("a"), true)); }},
        {.name = "eigvals",
         .signature = "a",
         .summary = "The eigenvalues of any square matrix, in no order.",
         .run = [](const Call& call) { return eig(call.tensor("a"), false)[0]; }},
    };
    return {"Linear algebra", std::move(operations)};
}

}  // namespace eindb
