#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

std::string_view callee_name(const Term& call) {
    const bool has_name = call[0].kind == Term::Kind::name || call[0].kind == Term::Kind::attribute;
    return has_name ? std::string_view(call[0].name()) : std::string_view();
}

const Term* root_name(const Term& term) {
    const Term* root = &term;
    while (root->kind == Term::Kind::subscript) root = &(*root)[0];
    return root->kind == Term::Kind::name ? root : nullptr;
}

}  // namespace eindb::language
