"""The server's operations. Written by `./run generate`; do not edit."""

# ruff: noqa: E501
# fmt: off
from eindb._operation import (
    Eager,
    Gradient,
    Lazy,
    Operation,
    Pieces,
    Property,
    Result,
    Several,
    Table,
)


class Methods(Table[Result]):
    """What takes a tensor first: `x.f(...)` is `eindb.f(x, ...)`."""

    T = Property("T", "x", "The axes reversed.")
    abs = Lazy("abs", "x", "The absolute value; that of a complex number is real.")
    absolute = Lazy("absolute", "x", "The absolute value; that of a complex number is real.")
    accumulate = Lazy("accumulate", "x, op, axis=0", "Running results of the elementwise function named op, such as 'maximum'.")
    acos = Lazy("acos", "x", "The inverse cosine.")
    acosh = Lazy("acosh", "x", "The inverse hyperbolic cosine.")
    add = Lazy("add", "x, y|other", "x + y.")
    all = Lazy("all", "x|a, axis|axes=None, *, keepdims=False", "Whether no element is zero.")
    allclose = Eager("allclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False", "Whether `isclose` holds everywhere.")
    amax = Lazy("amax", "x|a, axis|axes=None, *, keepdims=False", "The largest element; NaN if there is one.")
    amin = Lazy("amin", "x|a, axis|axes=None, *, keepdims=False", "The smallest element; NaN if there is one.")
    angle = Lazy("angle", "x|z, deg=False", "The angle of a complex number, in radians or degrees.")
    any = Lazy("any", "x|a, axis|axes=None, *, keepdims=False", "Whether some element is not zero.")
    arccos = Lazy("arccos", "x", "The inverse cosine.")
    arccosh = Lazy("arccosh", "x", "The inverse hyperbolic cosine.")
    arcsin = Lazy("arcsin", "x", "The inverse sine.")
    arcsinh = Lazy("arcsinh", "x", "The inverse hyperbolic sine.")
    arctan = Lazy("arctan", "x", "The inverse tangent.")
    arctan2 = Lazy("arctan2", "x, y|other", "The inverse tangent of x / y, in the quadrant of their signs.")
    arctanh = Lazy("arctanh", "x", "The inverse hyperbolic tangent.")
    argmax = Lazy("argmax", "x|a, axis|axes=None, *, keepdims=False", "The first position of the largest element.")
    argmin = Lazy("argmin", "x|a, axis|axes=None, *, keepdims=False", "The first position of the smallest element.")
    argsort = Lazy("argsort", "x|a, axis=-1, kind=None, *, stable=None, coords=False", "The indices that sort each row, or with coords the [size, ndim] coordinates that sort all of x.")
    argwhere = Lazy("argwhere", "x|a", "The [n, ndim] coordinates of the non-zero elements, in row-major order.")
    around = Lazy("around", "x|a, decimals=0", "Rounds to that many decimals, with ties to even.")
    array_equal = Eager("array_equal", "a|a1, b|a2, equal_nan=False", "Whether the shapes and all the elements are equal.")
    as_dense = Lazy("as_dense", "x", "The same values in the dense layout.")
    as_sparse = Lazy("as_sparse", "x", "The same values in the sparse layout, which lists those that are not zero.")
    asin = Lazy("asin", "x", "The inverse sine.")
    asinh = Lazy("asinh", "x", "The inverse hyperbolic sine.")
    astype = Lazy("astype", "x, dtype, *, copy=True", "The values in another dtype; integers truncate and wrap.")
    atan = Lazy("atan", "x", "The inverse tangent.")
    atan2 = Lazy("atan2", "x, y|other", "The inverse tangent of x / y, in the quadrant of their signs.")
    atanh = Lazy("atanh", "x", "The inverse hyperbolic tangent.")
    average = Several("average", "a, axis=None, weights=None, returned=False, *, keepdims=False", "The weighted mean; with `returned`, the sum of the weights too.")
    bincount = Lazy("bincount", "x, weights=None, minlength=0", "How often each integer from 0 up occurs, or the sum of its weights.")
    bitwise_and = Lazy("bitwise_and", "x, y|other", "x & y.")
    bitwise_count = Lazy("bitwise_count", "x", "How many bits are set in the magnitude of an integer.")
    bitwise_invert = Lazy("bitwise_invert", "x", "~x.")
    bitwise_left_shift = Lazy("bitwise_left_shift", "x, y|other", "x << y.")
    bitwise_not = Lazy("bitwise_not", "x", "~x.")
    bitwise_or = Lazy("bitwise_or", "x, y|other", "x | y.")
    bitwise_right_shift = Lazy("bitwise_right_shift", "x, y|other", "x >> y.")
    bitwise_xor = Lazy("bitwise_xor", "x, y|other", "x ^ y.")
    broadcast = Lazy("broadcast", "x|array, shape", "Repeated along new leading axes and axes of extent 1, to fill a shape.")
    broadcast_to = Lazy("broadcast_to", "x|array, shape", "Repeated along new leading axes and axes of extent 1, to fill a shape.")
    cast = Lazy("cast", "x, dtype, *, copy=True", "The values in another dtype; integers truncate and wrap.")
    cbrt = Lazy("cbrt", "x", "The real cube root.")
    ceil = Lazy("ceil", "x", "Rounds up.")
    check = Lazy("check", "x, kind|mask, limit=None", "The [n, ndim] coordinates of the values of a kind, such as 'nan', or where a mask holds.")
    choice = Lazy("choice", "a, size=None, replace=True, p=None, axis=0, shuffle=True, *, seed=None", "Random slices of a, or integers below it, with equal chances or those of p.")
    cholesky = Lazy("cholesky", "a, *, upper=False", "The lower triangular L with L @ L.conj().mT == a, or its upper adjoint.")
    clip = Lazy("clip", "x|a, min|a_min=None, max|a_max=None", "Limits x to the range from min to max; either may be None.")
    cond = Lazy("cond", "condition, then|x=None, or_else|y=None", "`then` where the condition holds, else `or_else`; without both, `nonzero`.")
    conj = Lazy("conj", "x", "The complex conjugate.")
    conjugate = Lazy("conjugate", "x", "The complex conjugate.")
    copy = Lazy("copy", "x|a", "The same values; no copy is ever needed, since values never alias.")
    copysign = Lazy("copysign", "x, y|other", "The magnitude of x with the sign of y.")
    correlate_valid = Lazy("correlate_valid", "x, kernel", "The sum of the kernel times each box of x that has its shape.")
    cos = Lazy("cos", "x", "The cosine of an angle in radians.")
    cosh = Lazy("cosh", "x", "The hyperbolic cosine.")
    count_nonzero = Lazy("count_nonzero", "x|a, axis|axes=None, *, keepdims=False", "How many elements are not zero.")
    cumprod = Lazy("cumprod", "x|a, axis|axes=None, dtype=None", "Running products along an axis, or over x flattened.")
    cumsum = Lazy("cumsum", "x|a, axis|axes=None, dtype=None", "Running sums along an axis, or over x flattened.")
    det = Lazy("det", "a", "The determinant of a square matrix, or of each in a stack.")
    detach = Lazy("detach", "x", "The same values, through which no gradient flows.")
    diagonal = Lazy("diagonal", "x|a, offset=0, axis1=0, axis2=1", "A diagonal of two axes, as a new last axis.")
    diff = Lazy("diff", "x|a, n=1, axis|axes=-1, prepend=None, append=None", "The differences between neighbours along an axis, taken n times.")
    div = Lazy("div", "x, y|other", "x / y; integers give float64.")
    divide = Lazy("divide", "x, y|other", "x / y; integers give float64.")
    dot = Lazy("dot", "a, b", "Sums products over a's last axis and b's last but one.")
    eig = Several("eig", "a", "(eigenvalues, eigenvectors) of any square matrix; real if all of them are.")
    eigh = Several("eigh", "a, UPLO='L'", "(eigenvalues, eigenvectors) of a Hermitian matrix, smallest first, from one triangle.")
    eigvals = Lazy("eigvals", "a", "The eigenvalues of any square matrix, in no order.")
    eigvalsh = Lazy("eigvalsh", "a, UPLO='L'", "The eigenvalues of a Hermitian matrix, smallest first.")
    empty_like = Lazy("empty_like", "x|a|tensor, dtype=None, *, shape=None", "Dense zeros in the shape and dtype of x.")
    eq = Lazy("eq", "x, y|other", "x == y.")
    equal = Lazy("equal", "x, y|other", "x == y.")
    erf = Lazy("erf", "x", "The error function.")
    erfc = Lazy("erfc", "x", "1 - erf(x), accurate for large x.")
    exp = Lazy("exp", "x", "e to the power of x.")
    expand_dims = Lazy("expand_dims", "x|a, axes|axis=None", "New axes of extent 1 at these positions, or one at the end.")
    expm1 = Lazy("expm1", "x", "exp(x) - 1, accurate for small x.")
    fft = Lazy("fft", "a|x, n=None, axis=-1, norm=None", "The discrete Fourier transform along an axis, cut or padded to n.")
    flatnonzero = Lazy("flatnonzero", "x|a", "The row-major positions of the non-zero elements.")
    flatten = Lazy("flatten", "x|a, order='C'", "All the elements along one axis.")
    flip = Lazy("flip", "x|m, axis|axes=None", "Reversed along these axes, or along all.")
    floor = Lazy("floor", "x", "Rounds down.")
    floor_divide = Lazy("floor_divide", "x, y|other", "x // y: the quotient, rounded down.")
    fmax = Lazy("fmax", "x, y|other", "The larger of each pair; NaN only if both are.")
    fmin = Lazy("fmin", "x, y|other", "The smaller of each pair; NaN only if both are.")
    fmod = Lazy("fmod", "x, y|other", "The remainder of x / y, with the sign of x.")
    frexp = Several("frexp", "x", "(m, e) such that x is m * 2 ** e, and abs(m) is from 0.5 up to 1.")
    full_like = Lazy("full_like", "x|a, fill_value, dtype=None, *, shape=None", "One value everywhere, in the shape and dtype of x.")
    gammaln = Lazy("gammaln", "x", "The logarithm of the magnitude of the gamma function.")
    gcd = Lazy("gcd", "x, y|other", "The greatest common divisor of integers.")
    ge = Lazy("ge", "x, y|other", "x >= y.")
    gelu = Lazy("gelu", "x, approximate='none'", "x times the normal distribution function of x, or its 'tanh' form.")
    grad = Gradient("grad", "loss, x", "The gradient of a rank-0 loss, as it was computed, for a tensor or for each of a list.")
    greater = Lazy("greater", "x, y|other", "x > y.")
    greater_equal = Lazy("greater_equal", "x, y|other", "x >= y.")
    groupby = Several("groupby", "x, labels, op, axis=0", "(keys, values): the sorted distinct labels, and op over the slices of each.")
    gt = Lazy("gt", "x, y|other", "x > y.")
    gte = Lazy("gte", "x, y|other", "x >= y.")
    histogram = Several("histogram", "x|a, bins=10, range=None, density=False, weights=None", "`(counts, edges)` for that many equal bins, or between the given edges.")
    hypot = Lazy("hypot", "x, y|other", "sqrt(x ** 2 + y ** 2), without overflow.")
    i0 = Lazy("i0", "x", "The modified Bessel function of the first kind and order 0.")
    ifft = Lazy("ifft", "a|x, n=None, axis=-1, norm=None", "The inverse of fft.")
    imag = Property("imag", "x", "The imaginary part.")
    inv = Lazy("inv", "a", "The inverse of a square matrix, or of each in a stack.")
    invert = Lazy("invert", "x", "~x.")
    irfft = Lazy("irfft", "a|x, n=None, axis=-1, norm=None", "The inverse of rfft, which gives n real values.")
    isclose = Lazy("isclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False", "Where `abs(a - b) <= atol + rtol * abs(b)`, or the two are equal.")
    isfinite = Lazy("isfinite", "x", "Whether x is neither NaN nor an infinity.")
    isinf = Lazy("isinf", "x", "Whether x is an infinity.")
    isnan = Lazy("isnan", "x", "Whether x is NaN.")
    item = Eager("item", "x, *index", "The only element, or the one at an index, as a Python number.")
    kron = Lazy("kron", "a, b", "The Kronecker product: a copy of b for each element of a, times that element.")
    lcm = Lazy("lcm", "x, y|other", "The least common multiple of integers.")
    ldexp = Lazy("ldexp", "x, exponent", "x * 2 ** exponent, for an integer exponent.")
    le = Lazy("le", "x, y|other", "x <= y.")
    left_shift = Lazy("left_shift", "x, y|other", "x << y.")
    less = Lazy("less", "x, y|other", "x < y.")
    less_equal = Lazy("less_equal", "x, y|other", "x <= y.")
    log = Lazy("log", "x, base=None", "The logarithm; natural unless a base is given.")
    log10 = Lazy("log10", "x", "The logarithm to base 10.")
    log1p = Lazy("log1p", "x", "log(1 + x), accurate for small x.")
    log2 = Lazy("log2", "x", "The logarithm to base 2.")
    log_softmax = Lazy("log_softmax", "x, axis|axes=None", "log(softmax(x)), accurate where the softmax underflows.")
    logaddexp = Lazy("logaddexp", "x, y|other", "log(exp(x) + exp(y)), without overflow.")
    logaddexp2 = Lazy("logaddexp2", "x, y|other", "log2(2 ** x + 2 ** y), without overflow.")
    logical_and = Lazy("logical_and", "x, y|other", "Whether neither is zero.")
    logical_not = Lazy("logical_not", "x", "Whether x is zero.")
    logical_or = Lazy("logical_or", "x, y|other", "Whether either is not zero.")
    logical_xor = Lazy("logical_xor", "x, y|other", "Whether just one is not zero.")
    logsumexp = Lazy("logsumexp", "x|a, axis|axes=None, *, keepdims=False", "log(sum(exp(x))), without overflow.")
    lt = Lazy("lt", "x, y|other", "x < y.")
    lte = Lazy("lte", "x, y|other", "x <= y.")
    mT = Property("mT", "x", "The last two axes swapped.")
    matmul = Lazy("matmul", "a|x1, b|x2|other", "The matrix product `a @ b`, broadcast over leading axes.")
    matrix_transpose = Property("matrix_transpose", "x", "The last two axes swapped.")
    max = Lazy("max", "x|a, axis|axes=None, *, keepdims=False", "The largest element; NaN if there is one.")
    maximum = Lazy("maximum", "x, y|other", "The larger of each pair; NaN if either is.")
    mean = Lazy("mean", "x|a, axis|axes=None, dtype=None, *, keepdims=False", "The arithmetic mean.")
    median = Lazy("median", "x|a, axis|axes=None, *, keepdims=False", "The middle value, or the mean of the middle two.")
    min = Lazy("min", "x|a, axis|axes=None, *, keepdims=False", "The smallest element; NaN if there is one.")
    minimum = Lazy("minimum", "x, y|other", "The smaller of each pair; NaN if either is.")
    mod = Lazy("mod", "x, y|other", "x % y: the remainder, with the sign of y.")
    moveaxis = Lazy("moveaxis", "x|a, source, destination", "Some axes moved, with the others kept in order.")
    mul = Lazy("mul", "x, y|other", "x * y.")
    multiply = Lazy("multiply", "x, y|other", "x * y.")
    nan_to_num = Lazy("nan_to_num", "x, copy=True, nan=0.0, posinf=None, neginf=None", "Replaces NaN, and the infinities by the largest finite values.")
    nanmax = Lazy("nanmax", "x|a, axis|axes=None, *, keepdims=False", "The largest element, ignoring NaN.")
    nanmean = Lazy("nanmean", "x|a, axis|axes=None, dtype=None, *, keepdims=False", "The mean, ignoring NaN.")
    nanmin = Lazy("nanmin", "x|a, axis|axes=None, *, keepdims=False", "The smallest element, ignoring NaN.")
    nanstd = Lazy("nanstd", "x|a, axis|axes=None, dtype=None, *, ddof|correction=0, keepdims=False", "The standard deviation, ignoring NaN.")
    nansum = Lazy("nansum", "x|a, axis|axes=None, dtype=None, *, keepdims=False", "The sum, ignoring NaN.")
    nanvar = Lazy("nanvar", "x|a, axis|axes=None, dtype=None, *, ddof|correction=0, keepdims=False", "The variance, ignoring NaN.")
    ne = Lazy("ne", "x, y|other", "x != y.")
    neg = Lazy("neg", "x", "-x.")
    negative = Lazy("negative", "x", "-x.")
    nextafter = Lazy("nextafter", "x, y|other", "The next float after x in the direction of y.")
    nonzero = Several("nonzero", "x|a", "For each axis, the indices of the non-zero elements.")
    norm = Lazy("norm", "x|a, axis|axes=None, keepdims=False", "The Euclidean length along the axes; by default, the last two.")
    not_equal = Lazy("not_equal", "x, y|other", "x != y.")
    ones_like = Lazy("ones_like", "x|a|tensor, dtype=None, *, shape=None", "Ones in the shape and dtype of x.")
    outer = Lazy("outer", "a, b", "The matrix of each element of a times each element of b.")
    percentile = Lazy("percentile", "x|a, q, axis|axes=None, *, method='linear', keepdims=False", "As quantile, with q from 0 to 100.")
    permutation = Lazy("permutation", "x, *, seed=None", "The rows of x, or the integers below x, in random order.")
    permute_dims = Lazy("permute_dims", "x|a, permutation|axes=None, *more", "The axes in the given order, or reversed.")
    pinv = Lazy("pinv", "a, rcond|rtol=None", "The pseudo-inverse, without singular values up to rcond (1e-15) of the largest.")
    positive = Lazy("positive", "x", "+x.")
    pow = Lazy("pow", "x, y|other", "x ** y.")
    power = Lazy("power", "x, y|other", "x ** y.")
    prod = Lazy("prod", "x|a, axis|axes=None, dtype=None, *, keepdims=False", "The product; integers give 64 bits.")
    product = Lazy("product", "x|a, axis|axes=None, dtype=None, *, keepdims=False", "The product; integers give 64 bits.")
    qr = Several("qr", "a, mode='reduced'", "(Q, R) with Q @ R == a. The mode 'complete' makes Q square, and 'r' gives R alone.")
    quantile = Lazy("quantile", "x|a, q, axis|axes=None, *, method='linear', keepdims=False", "The value below which a fraction q of the elements lie; q may be a list.")
    ravel = Lazy("ravel", "x|a, order='C'", "All the elements along one axis.")
    real = Property("real", "x", "The real part.")
    reciprocal = Lazy("reciprocal", "x", "1 / x, in the dtype of x.")
    relu = Lazy("relu", "x", "x where it is positive, and otherwise 0.")
    remainder = Lazy("remainder", "x, y|other", "x % y: the remainder, with the sign of y.")
    repeat = Lazy("repeat", "x|a, repeats, axis=None", "Each element repeated, by one count or by a count of its own.")
    reshape = Lazy("reshape", "x|a, shape|newshape, *more, order='C', copy=True", "The same elements in another shape, of which one extent may be -1.")
    rfft = Lazy("rfft", "a|x, n=None, axis=-1, norm=None", "The first n // 2 + 1 terms of the fft of real values.")
    right_shift = Lazy("right_shift", "x, y|other", "x >> y.")
    rint = Lazy("rint", "x", "Rounds to the nearest whole float, with ties to even.")
    rolling = Lazy("rolling", "x, window, op, axis=0, center=False, min_periods=None", "op over the window that ends at each slice, or is centred on it, as in pandas.")
    round = Lazy("round", "x|a, decimals=0", "Rounds to that many decimals, with ties to even.")
    scatter_reduce = Lazy("scatter_reduce", "x, indices, op, size, axis=0", "For each index below size, op over the slices that have that index.")
    searchsorted = Lazy("searchsorted", "a, v, side='left', sorter=None", "Where each of v would go in the sorted vector a, before or after its equals.")
    sigmoid = Lazy("sigmoid", "x", "1 / (1 + exp(-x)), without overflow.")
    sign = Lazy("sign", "x", "-1, 0 or 1; for a complex number, x / abs(x).")
    signbit = Lazy("signbit", "x", "Whether the sign is minus, as that of -0.0 is.")
    silu = Lazy("silu", "x", "x * sigmoid(x).")
    sin = Lazy("sin", "x", "The sine of an angle in radians.")
    sinh = Lazy("sinh", "x", "The hyperbolic sine.")
    slice = Lazy("slice", "x, bounds", "Indexing by a list: `x.slice([0, [1, 3], None])` is `x[0, 1:3, :]`.")
    sliding_window_view = Lazy("sliding_window_view", "x, window_shape, axis=None", "Every window of that shape, on new last axes, without a copy.")
    slogdet = Several("slogdet", "a", "(sign, logabsdet): the determinant in a form that does not overflow.")
    softmax = Lazy("softmax", "x, axis|axes=None", "exp(x) / sum(exp(x)) along the axes, or over all, without overflow.")
    softplus = Lazy("softplus", "x", "log(1 + exp(x)), without overflow.")
    solve = Lazy("solve", "a, b", "The x with a @ x == b, for a square matrix or a stack of them.")
    sort = Lazy("sort", "x|a, axis=-1, kind=None, *, stable=None", "A sorted copy, with NaN last; the sort is stable whatever the kind.")
    spacing = Lazy("spacing", "x", "The distance from x to the next float.")
    split = Pieces("split", "x|tensor, num_or_size_splits, axis=0", "A list of that many equal parts, or of parts of those sizes.")
    sqrt = Lazy("sqrt", "x", "The square root.")
    square = Lazy("square", "x", "x * x.")
    squeeze = Lazy("squeeze", "x|a, axis|axes=None", "Without these axes of extent 1, or without all of them.")
    std = Lazy("std", "x|a, axis|axes=None, dtype=None, *, ddof|correction=0, keepdims=False", "The square root of the variance.")
    sub = Lazy("sub", "x, y|other", "x - y.")
    subtract = Lazy("subtract", "x, y|other", "x - y.")
    sum = Lazy("sum", "x|a, axis|axes=None, dtype=None, *, keepdims=False", "The sum; integers give 64 bits.")
    summary = Eager("summary", "x, depth=0, verbose=False, color=False, format='txt'", "One line on shape, range, mean, spread and non-finite values; with `format='json'`, a dict of them.")
    svd = Several("svd", "a, full_matrices=True, compute_uv=True, hermitian=False", "(U, S, Vh): the singular values, largest first, between their vectors.")
    svdvals = Lazy("svdvals", "x|a", "The singular values, largest first.")
    swapaxes = Lazy("swapaxes", "x|a, axis1, axis2", "Two axes swapped.")
    take = Lazy("take", "x|a, indices, axis=None, *, mode='raise'", "The slices at these indices along an axis, or the elements of x flattened.")
    take_along_axis = Lazy("take_along_axis", "x|arr, indices, axis=-1", "From each row along the axis, the elements at that row's own indices.")
    tan = Lazy("tan", "x", "The tangent of an angle in radians.")
    tanh = Lazy("tanh", "x", "The hyperbolic tangent.")
    tensordot = Lazy("tensordot", "a, b, axes=2", "Sums products over a's last and b's first axes, or over a pair of lists of axes.")
    tile = Lazy("tile", "x|A|tensor, multiples|reps", "The whole tensor repeated along each axis.")
    to_string = Eager("to_string", "x, threshold=1000", "The values as NumPy prints them, without the middle past `threshold` elements; None shows them all.")
    toarray = Lazy("toarray", "x", "The same values in the dense layout.")
    todense = Lazy("todense", "x", "The same values in the dense layout.")
    topk = Several("topk", "x, k, axis=-1, largest=True", "[values, indices] of the k largest or smallest: best first, ties by lower index, NaN last.")
    trace = Lazy("trace", "x|a, offset=0, axis1=0, axis2=1, dtype=None", "The sum along a diagonal.")
    transpose = Lazy("transpose", "x|a, permutation|axes=None, *more", "The axes in the given order, or reversed.")
    true_divide = Lazy("true_divide", "x, y|other", "x / y; integers give float64.")
    trunc = Lazy("trunc", "x", "Rounds toward zero.")
    unique = Several("unique", "x|ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *, equal_nan=True, sorted=True", "The sorted distinct elements or slices; if asked, with where each first is, which each one is, and their counts.")
    var = Lazy("var", "x|a, axis|axes=None, dtype=None, *, ddof|correction=0, keepdims=False", "The variance, dividing by the count less ddof.")
    where = Lazy("where", "condition, then|x=None, or_else|y=None", "`then` where the condition holds, else `or_else`; without both, `nonzero`.")
    zeros_like = Lazy("zeros_like", "x|a|tensor, dtype=None, *, shape=None", "Dense zeros in the shape and dtype of x.")


class Functions(Table[Result]):
    """What makes a tensor from something else."""

    arange = Lazy("arange", "start=None, stop=None, step=1, dtype=None", "The values from start up to stop, a step apart; a lone argument is the stop.")
    array = Lazy("array", "data|object|a, dtype=None", "A dense tensor from a number, nested lists or another tensor.")
    asarray = Lazy("asarray", "data|object|a, dtype=None", "A dense tensor from a number, nested lists or another tensor.")
    concat = Lazy("concat", "tensors|arrays, axis=0, *, dtype=None", "Tensors joined along an axis that they have, or flattened for None.")
    concatenate = Lazy("concatenate", "tensors|arrays, axis=0, *, dtype=None", "Tensors joined along an axis that they have, or flattened for None.")
    cov = Lazy("cov", "m, y=None, rowvar=True, bias=False, ddof=None, fweights=None, aweights=None, *, dtype=None", "The covariances of the rows, or without `rowvar` of the columns.")
    einsum = Lazy("einsum", "subscripts|f, *operands, tensors=None, dtype=None, optimize=True", "Sums of products in NumPy's notation, of a list or of separate operands, in the cheapest order found.")
    empty = Lazy("empty", "shape, dtype=float64", "A tensor of zeros.")
    eye = Lazy("eye", "N, M=None, k=0, dtype=float64", "An N by M matrix with ones on the k-th diagonal.")
    full = Lazy("full", "shape, fill_value|value, dtype=None", "One value everywhere, by default in that value's dtype.")
    hstack = Lazy("hstack", "tensors|tup, *, dtype=None", "Tensors joined along their second axis, or vectors end to end.")
    identity = Lazy("identity", "n, dtype=float64", "The n by n identity matrix.")
    ix_ = Several("ix_", "*args", "Vectors of indices or bools, shaped so that together they index their cross product.")
    linspace = Lazy("linspace", "start, stop, num=50, endpoint=True, *, dtype=None, axis=0", "num evenly spaced values from start to stop.")
    normal = Lazy("normal", "loc=0.0, scale=1.0, size=None, dtype=float64, seed=None", "Normal random values with mean loc and standard deviation scale.")
    ones = Lazy("ones", "shape, dtype=float64", "A tensor of ones.")
    rand = Lazy("rand", "*shape, dtype=float64, seed=None", "Uniform random values in [0, 1).")
    randint = Lazy("randint", "low, high=None, size=None, dtype=int64, seed=None", "Random integers from low up to high; a lone bound is the high one.")
    randn = Lazy("randn", "*shape, dtype=float64, seed=None", "Standard normal random values.")
    random = Lazy("random", "size=None, dtype=float64, seed=None", "As rand, with the shape as one argument.")
    random_sample = Lazy("random_sample", "size=None, dtype=float64, seed=None", "As rand, with the shape as one argument.")
    stack = Lazy("stack", "tensors|arrays, axis=0, *, dtype=None", "Tensors of one shape joined along a new axis.")
    standard_normal = Lazy("standard_normal", "size=None, dtype=float64, seed=None", "As randn, with the shape as one argument.")
    tensor = Lazy("tensor", "data|object|a, dtype=None", "A dense tensor from a number, nested lists or another tensor.")
    uniform = Lazy("uniform", "low=0.0, high=1.0, size=None, dtype=float64, seed=None", "Uniform random values from low up to high.")
    vstack = Lazy("vstack", "tensors|tup, *, dtype=None", "Tensors joined as rows.")
    zeros = Lazy("zeros", "shape, dtype=float64", "A tensor of zeros.")


class Dense(Table[Result]):
    """Constructors of dense tensors."""

    arange = Lazy("Dense.arange", "shape, start, stop, dtype=None", "Fills the shape with evenly spaced values from start up to stop.")
    concatenate = Lazy("Dense.concatenate", "tensors, axis=0, dtype=None", "Joins tensors of either layout into a dense one.")
    constant = Lazy("Dense.constant", "shape, fill_value|value, dtype=None", "One value everywhere, by default in that value's dtype.")
    create = Lazy("Dense.create", "shape, dtype=float32", "A tensor of zeros, float32 by default.")
    load = Lazy("Dense.load", "shape, data, dtype=float32", "A tensor from a flat list of its values in row-major order.")
    ones = Lazy("Dense.ones", "shape, dtype=float32", "A tensor of ones, float32 by default.")
    ones_like = Lazy("Dense.ones_like", "x|a|tensor, dtype=None, *, shape=None", "Ones in the shape and dtype of x.")
    random_normal = Lazy("Dense.random_normal", "shape, mean=0, std=1, dtype=float64, seed=None", "Normal random values.")
    random_uniform = Lazy("Dense.random_uniform", "shape, minval=0, maxval=1, dtype=float64, seed=None", "Uniform random values from minval up to maxval.")
    truncated_normal = Lazy("Dense.truncated_normal", "shape, mean=0, std=1, minval=None, maxval=None, dtype=float64, seed=None", "Normal random values within bounds, by default two deviations off the mean.")
    zeros = Lazy("Dense.zeros", "shape, dtype=float32", "A tensor of zeros, float32 by default.")
    zeros_like = Lazy("Dense.zeros_like", "x|a|tensor, dtype=None, *, shape=None", "Dense zeros in the shape and dtype of x.")


class Sparse(Table[Result]):
    """Constructors of sparse tensors."""

    create = Lazy("Sparse.create", "shape, dtype=float32", "A sparse tensor without entries, float32 by default.")
    eye = Lazy("Sparse.eye", "size, batch=[], dtype=bool", "Sparse identity matrices, in the shape batch + [size, size].")
    load = Lazy("Sparse.load", "shape, data=None, dtype=float32, *, coords=None, values=None", "A sparse tensor from (coordinate, value) pairs, or from [n, ndim] coords and n values; repeats are summed.")
    zeros = Lazy("Sparse.zeros", "shape, dtype=float32", "A sparse tensor without entries, float32 by default.")
    zeros_like = Lazy("Sparse.zeros_like", "x|tensor, dtype=None", "A sparse tensor without entries, in the shape and dtype of x.")


# Where one of NumPy's prefixes gives a name a meaning of its own; None if the server lacks that.
NUMPY: dict[str, Operation | None] = {
    "np.broadcast": None,
    "np.linalg.cond": None,
    "np.linalg.diagonal": Lazy("np.linalg.diagonal", "x, *, offset=0, axis1=-2, axis2=-1", "A diagonal of the last two axes."),
    "np.linalg.norm": Lazy("np.linalg.norm", "x, ord=None, axis|axes=None, keepdims=False", "NumPy's vector and matrix norms."),
    "np.linalg.trace": Lazy("np.linalg.trace", "x, *, offset=0, axis1=-2, axis2=-1, dtype=None", "The sum along a diagonal of the last two axes."),
    "np.random.beta": Lazy("np.random.beta", "a, b, size=None, *, seed=None", "Beta values, between 0 and 1."),
    "np.random.binomial": Lazy("np.random.binomial", "n, p, size=None, *, seed=None", "Counts of successes in n trials, each with the chance p."),
    "np.random.chisquare": Lazy("np.random.chisquare", "df, size=None, *, seed=None", "Chi-squared values with df degrees of freedom."),
    "np.random.dirichlet": Lazy("np.random.dirichlet", "alpha, size=None, *, seed=None", "Vectors of shares that sum to 1."),
    "np.random.exponential": Lazy("np.random.exponential", "scale=1.0, size=None, *, seed=None", "Exponential values with mean scale."),
    "np.random.f": Lazy("np.random.f", "dfnum, dfden, size=None, *, seed=None", "Values of the F distribution."),
    "np.random.gamma": Lazy("np.random.gamma", "shape, scale=1.0, size=None, *, seed=None", "Gamma values of that shape and scale."),
    "np.random.geometric": Lazy("np.random.geometric", "p, size=None, *, seed=None", "Counts of trials up to and with the first success."),
    "np.random.gumbel": Lazy("np.random.gumbel", "loc=0.0, scale=1.0, size=None, *, seed=None", "Gumbel values, as of maxima."),
    "np.random.integers": Lazy("np.random.integers", "low, high=None, size=None, dtype=np.int64, endpoint=False, *, seed=None", "Random integers from low up to high, or with `endpoint` up to and with it."),
    "np.random.laplace": Lazy("np.random.laplace", "loc=0.0, scale=1.0, size=None, *, seed=None", "Laplace, or double exponential, values."),
    "np.random.logistic": Lazy("np.random.logistic", "loc=0.0, scale=1.0, size=None, *, seed=None", "Logistic values."),
    "np.random.lognormal": Lazy("np.random.lognormal", "mean=0.0, sigma=1.0, size=None, *, seed=None", "Values whose logarithm is normal."),
    "np.random.multinomial": Lazy("np.random.multinomial", "n, pvals, size=None, *, seed=None", "How n trials fall among outcomes with these chances; the last takes what is left."),
    "np.random.multivariate_normal": Lazy("np.random.multivariate_normal", "mean, cov, size=None, *, seed=None", "Normal vectors with that mean and that matrix of covariances."),
    "np.random.negative_binomial": Lazy("np.random.negative_binomial", "n, p, size=None, *, seed=None", "Counts of failures before n successes."),
    "np.random.pareto": Lazy("np.random.pareto", "a, size=None, *, seed=None", "Lomax values: Pareto's, less 1."),
    "np.random.permutation": Lazy("np.random.permutation", "x, axis=0, *, seed=None", "The slices of x along an axis, or the integers below x, in random order."),
    "np.random.permuted": Lazy("np.random.permuted", "x, *, axis=None, seed=None", "Each vector along an axis in a random order of its own; by default, all the elements."),
    "np.random.poisson": Lazy("np.random.poisson", "lam=1.0, size=None, *, seed=None", "Counts of events that come at random, lam of them on average."),
    "np.random.power": Lazy("np.random.power", "a, size=None, *, seed=None", "Values from 0 to 1 with the density a * x ** (a - 1)."),
    "np.random.rayleigh": Lazy("np.random.rayleigh", "scale=1.0, size=None, *, seed=None", "Rayleigh values, whose mode is scale."),
    "np.random.standard_cauchy": Lazy("np.random.standard_cauchy", "size=None, *, seed=None", "Cauchy values about 0, with scale 1."),
    "np.random.standard_exponential": Lazy("np.random.standard_exponential", "size=None, dtype=np.float64, *, seed=None", "Exponential values with mean 1."),
    "np.random.standard_gamma": Lazy("np.random.standard_gamma", "shape, size=None, *, seed=None", "Gamma values of that shape, with scale 1."),
    "np.random.standard_t": Lazy("np.random.standard_t", "df, size=None, *, seed=None", "Student's t with df degrees of freedom."),
    "np.random.triangular": Lazy("np.random.triangular", "left, mode, right, size=None, *, seed=None", "Values whose density rises from left to mode and falls to right."),
    "np.random.wald": Lazy("np.random.wald", "mean, scale, size=None, *, seed=None", "Inverse Gaussian values."),
    "np.random.weibull": Lazy("np.random.weibull", "a, size=None, *, seed=None", "Weibull values of the shape a."),
    "np.split": Pieces("np.split", "x|ary, indices_or_sections, axis=0", "A list of that many equal parts, or of the parts between those indices."),
}
