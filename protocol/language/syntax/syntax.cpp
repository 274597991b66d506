#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

std::string qualified_name(const Term& term) {
    if (term.kind != Term::Kind::attribute) return "";
    const Term& object = term[0];
    if (object.is_name("np") || object.is_name("Dense") || object.is_name("Sparse")) {
        return object.name() + "." + term.name();
    }
    const bool in_module =
        object.kind == Term::Kind::attribute && object[0].is_name("np") &&
        (object.name() == "linalg" || object.name() == "random" || object.name() == "fft");
    return in_module ? "np." + object.name() + "." + term.name() : "";
}

const Term* root_name(const Term& term) {
    const Term* root = &term;
    while (root->kind == Term::Kind::subscript) root = &(*root)[0];
    return root->kind == Term::Kind::name ? root : nullptr;
}

}  // namespace eindb::language
