#include "clients/cli/commands.h"

#include <CLI/CLI.hpp>

#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "clients/cli/actions/actions.h"
#include "clients/cli/actions/forks.h"
#include "clients/cli/actions/sharing.h"
#include "clients/cli/actions/versions.h"
#include "clients/cli/command.h"

namespace eindb::cli {

namespace {

void read_environment(const char* variable, std::string& setting) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') setting = value;
}

void add_tensor_commands(CLI::App& app, const std::shared_ptr<CommandContext>& run) {
    Command(app, run, "put", "Store a file as a tensor", run_put)
        .required("name", &CommandLine::name, "The tensor to create or replace")
        .required("file", &CommandLine::input, "The file to read, or -")
        .format(&FileFormat::is_read, "detected")
        .parameter("--dtype", "Convert to this dtype")
        .parameter("--shape", "The shape, such as 2,3")
        .parameter("--layout", "dense or sparse")
        .writes_a_version()
        .parameter("--member", "Which tensor to take from a file of several")
        .reads_a_table()
        .examples({"eindb put w weights.npy --chain block",
                   "echo '[[1,2],[3,4]]' | eindb put a - --dtype float32"});

    Command(app, run, "get", "Print a tensor, or save it to a file", run_get)
        .required("name", &CommandLine::name, "The tensor to read")
        .parameter("--slice", "The part to read, such as 0:2,::2")
        .prints_values()
        .parameter("--layout", "Convert to dense or sparse")
        .parameter("--version", "Read this version")
        .reads_the_past()
        .awaits_a_commit()
        .examples({"eindb get w --slice 0:2,:5", "eindb get w --version 3 -o old.npy"});

    Command(app, run, "ls", "List tensors", run_ls)
        .parameter("start,--prefix", "Only names that start with this")
        .prints_a_table()
        .reads_the_past()
        .awaits_a_commit()
        .examples({"eindb ls", "eindb ls model/ --format json"});

    Command(app, run, "info", "Describe a tensor", run_info)
        .required("name", &CommandLine::name, "The tensor to describe")
        .prints_a_table()
        .parameter("--version", "Describe this version")
        .reads_the_past()
        .awaits_a_commit()
        .examples({"eindb info w"});

    Command(app, run, "rechunk", "Store a tensor in other tiles, or with other compression",
            run_rechunk)
        .required("name", &CommandLine::name, "The tensor")
        .packs_blocks()
        .examples({"eindb rechunk sst --chunks auto", "eindb rechunk sst --chunks=-1,8,8"});

    Command(app, run, "rm", "Delete tensors", run_rm)
        .required("names", &CommandLine::names, "The tensors to delete")
        .flag("-f,--force", "Delete block tensors too, with their history")
        .flag("--keep-history", "Delete block tensors too, but leave their past readable")
        .examples({"eindb rm a b", "eindb rm --force w"});
}

void add_version_commands(CLI::App& app, const std::shared_ptr<CommandContext>& run) {
    Command(app, run, "log", "Show a tensor's versions or a prefix's commits, newest first",
            run_log)
        .optional("name", &CommandLine::name, "The tensor, or a prefix that ends in a slash")
        .parameter("--prefix", "Show the commits under this prefix (default: all)")
        .exclusive("name", "--prefix")
        .parameter("-n,--limit", "At most this many")
        .parameter("--before", "Only those older than this version or commit")
        .prints_a_table()
        .examples({"eindb log w -n 10", "eindb log model/"});

    Command(app, run, "tag", "Name the state of a prefix and keep it, or list the tags", run_tag)
        .optional("name", &CommandLine::tag_name, "The tag to make (default: list them)")
        .parameter("start,--prefix", "Only names that start with this")
        .reads_the_past()
        .parameter("-m,--message", "A note to keep with the tag")
        .own_flag("-d,--delete", &CommandLine::deletes, "Delete the tag, and free what it kept")
        .prints_a_table()
        .examples({"eindb tag v1 model/ -m 'the first release'", "eindb tag", "eindb tag -d v1"});

    Command(app, run, "revert", "Write a past state of a prefix as new versions", run_revert)
        .parameter("start,--prefix", "Only names that start with this (default: the tag's prefix)")
        .reads_the_past()
        .flag("--replace", "Delete the tensors that have been added since")
        .parameter("-m,--message", "A note for the history")
        .prints_a_table()
        .examples({"eindb revert --tag v1 --replace", "eindb revert model/ --commit 12"});

    Command(app, run, "prune", "Drop the old versions under a prefix", run_prune)
        .required_parameter("start", "prefix", "Only names that start with this")
        .parameter("--before", "The oldest commit that is to stay readable")
        .examples({"eindb prune model/ --before 120"});

    Command(app, run, "watch", "Print the names under a prefix as they change", run_watch)
        .parameter("start,--prefix", "Only names that start with this")
        .parameter("--since", "Start after this commit (default: the latest)")
        .optional("-n,--count", &CommandLine::count, "Stop after this many reports")
        .prints_a_table()
        .examples({"eindb watch model/", "eindb watch model/ --since 12 -n 1 --format json"});
}

void add_program_commands(CLI::App& app, const std::shared_ptr<CommandContext>& run) {
    Command(app, run, "query", "Run a program and print its result", run_query)
        .optional("program", &CommandLine::program, "The program, or - to read it")
        .optional("-f,--file", &CommandLine::input, "Read the program from this file")
        .exclusive("program", "--file")
        .binds_parameters()
        .prints_values()
        .parameter("-m,--message", "A note for the history of what it writes")
        .parameter("--isolation", "serializable, or snapshot to check only writes for conflicts")
        .parameter("--context", "The id of a context whose locals it uses and adds to")
        .parameter("--timeout", "Stop it after this many seconds of computing")
        .flag("--dry-run", "Compute the result, but write nothing")
        .flag("--scan", "Read every value, ignoring stored statistics")
        .flag("--explain", "Show the plan, and compute nothing")
        .reads_the_past()
        .awaits_a_commit()
        .examples({"eindb query '(a @ a.T).sum()'", "eindb query -f train.py -m 'epoch 1'",
                   "eindb query 'w @ v * k' -p v=@v.npy -p k=2 -o out.npy"});

    Command(app, run, "ps", "List the requests that are under way", run_ps)
        .prints_a_table()
        .examples({"eindb ps"});

    Command(app, run, "kill", "Cancel a request", run_kill)
        .required("id", &CommandLine::name, "The request's id, as ps shows it")
        .examples({"eindb kill 5f0c2a9e41d37b68"});

    Command(app, run, "shell", "Run programs line by line, keeping their locals", run_shell)
        .examples({"eindb shell"});

    Command(app, run, "inspect", "Hunt for bad values in a tensor or an expression", run_inspect)
        .required("tensor", &CommandLine::program, "A tensor's name, or an expression")
        .optional("--tag", &CommandLine::tag, "Names the prompt and the dumps: TAG_1.npy and so on")
        .examples({"eindb inspect 'log(w)' --tag logw", "echo 'c nan' | eindb inspect w"});
}

void add_database_commands(CLI::App& app, const std::shared_ptr<CommandContext>& run) {
    Command(app, run, "import", "Store every tensor of a file, or column of a table, in one commit",
            run_import)
        .required("file", &CommandLine::input, "A file of named tensors, a table, or -")
        .parameter("--prefix", "Put this before each name")
        .flag("--replace", "Delete the other tensors under the prefix")
        .format(&FileFormat::holds_named_tensors, "detected")
        .writes_a_version()
        .reads_a_table()
        .parameter("--dtypes", "The dtypes of some columns, such as zip:string,price:float32")
        .examples({"eindb import model.safetensors --prefix model/ --chain block",
                   "eindb import sales.csv --prefix sales/ --date-format %d/%m/%Y"});

    Command(app, run, "export", "Save many tensors into one file", run_export)
        .optional("file,-o,--output", &CommandLine::output, "The file to write, or -")
        .parameter("--prefix", "Only names that start with this, which is taken off")
        .format(&FileFormat::holds_named_tensors, "the file's ending")
        .reads_the_past()
        .awaits_a_commit()
        .examples({"eindb export model.safetensors --prefix model/",
                   "eindb export sales.csv --prefix sales/"});

    Command(app, run, "verify", "Check stored data against its checksums and hashes", run_verify)
        .optional("names", &CommandLine::names, "The tensors to check (default: all)")
        .examples({"eindb verify", "eindb verify w"});

    Command(app, run, "backup", "Save a consistent copy of the database, as a tar file", run_backup)
        .optional("file,-o,--output", &CommandLine::output, "The file to write, or -")
        .flag("--allow-damaged", "Save what is intact, even if some tensors are damaged")
        .examples({"eindb backup monday.tar", "mkdir copy && eindb backup - | tar -x -C copy"});
}

void add_fork_commands(CLI::App& app, const std::shared_ptr<CommandContext>& run) {
    Command(app, run, "diff", "Compare two states of the tensors under a prefix", run_diff)
        .parameter("start,--prefix", "Only names that start with this")
        .parameter("--from", "A commit or a tag (default for a fork: when made or last merged)")
        .parameter("--to", "A commit or a tag (default: now)")
        .parameter("--from-prefix", "Compare with the tensors under this other prefix")
        .prints_a_table()
        .examples({"eindb diff model/ --from v1 --to v2", "eindb diff trial/",
                   "eindb diff trial/ --from-prefix model/"});

    Command(app, run, "fork", "Copy a prefix, so that it can be merged back", run_fork)
        .required_parameter("origin", "prefix", "The prefix to copy")
        .required_parameter("copy", "to", "The prefix of the copies")
        .reads_the_past()
        .parameter("--chain", "sync (the default) or block, for the copies")
        .parameter("-m,--message", "A note for the history")
        .prints_a_table()
        .examples({"eindb fork model/ trial/", "eindb fork model/ fix/ --tag v1"});

    Command(app, run, "merge", "Bring what changed in a fork back to its origin", run_merge)
        .required_parameter("fork", "prefix", "The fork's prefix")
        .parameter("--prefer", "Whose change to keep in a conflict: fork or origin")
        .flag("--dry-run", "Say what would change, but write nothing")
        .parameter("-m,--message", "A note for the history")
        .prints_a_table()
        .examples({"eindb merge trial/ -m 'tuned'", "eindb merge trial/ --prefer fork"});

    Command(app, run, "forks", "List forks", run_forks).prints_a_table().examples({"eindb forks"});

    Command(app, run, "unfork", "End a fork, and free what it kept for a merge", run_unfork)
        .required_parameter("fork", "prefix", "The fork's prefix")
        .flag("--drop", "Delete its tensors too")
        .flag("-f,--force", "With --drop, delete block tensors too, with their history")
        .examples({"eindb unfork trial/ --drop"});
}

/// A command that only holds others.
CLI::App& add_family(CLI::App& app, const std::string& name, const std::string& description) {
    return *app.add_subcommand(name, description)->group(client_group)->require_subcommand(1);
}

void add_token_commands(CLI::App& app, const std::shared_ptr<CommandContext>& run) {
    CLI::App& token = add_family(app, "token", "Make, list and revoke named tokens");
    Command(token, run, "create", "Make a token, and print its secret", run_token_create)
        .required("name", &CommandLine::name, "The token's name, which history shows")
        .grants_rights()
        .examples({"eindb token create ingest --write features/ --read release/ --ttl 30d",
                   "eindb token create shop --call search"});

    Command(token, run, "ls", "List the tokens", run_token_ls)
        .prints_a_table()
        .examples({"eindb token ls"});

    Command(token, run, "rm", "Revoke a token", run_token_rm)
        .required("name", &CommandLine::name, "The token's name")
        .examples({"eindb token rm ingest"});
}

void add_stored_program_commands(CLI::App& app, const std::shared_ptr<CommandContext>& run) {
    CLI::App& program = add_family(app, "program", "Store programs, and call them by name");
    Command(program, run, "put", "Store a program that defines main", run_program_put)
        .required("name", &CommandLine::name, "The program to create or replace")
        .required("file", &CommandLine::input, "The file to read, or -")
        .examples({"eindb program put search search.py"});

    Command(program, run, "call", "Call a program and print its result", run_program_call)
        .required("name", &CommandLine::name, "The program")
        .optional("arguments", &CommandLine::input, "A JSON object, or - to read it")
        .binds_parameters()
        .exclusive("arguments", "--param")
        .prints_values()
        .parameter("-m,--message", "A note for the history of what it writes")
        .parameter("--timeout", "Stop it after this many seconds of computing")
        .examples({R"(eindb program call search '{"vector": [1, 0], "k": 3}')"});

    Command(program, run, "ls", "List the programs that the token may call", run_program_ls)
        .prints_a_table()
        .examples({"eindb program ls"});

    Command(program, run, "get", "Print the source of a program", run_program_get)
        .required("name", &CommandLine::name, "The program")
        .optional("-o,--output", &CommandLine::output, "The file to write, or -")
        .examples({"eindb program get search"});

    Command(program, run, "rm", "Delete a program", run_program_rm)
        .required("name", &CommandLine::name, "The program")
        .examples({"eindb program rm search"});
}

/// `eindb --token T serve` must not start a server that has no token.
void refuse_misplaced_options(const CLI::App& app) {
    if (app.count("--url") + app.count("--token") + app.count("--ca-file") == 0) return;
    for (const CLI::App* chosen : app.get_subcommands()) {
        if (chosen->get_group() != client_group) {
            throw CLI::ValidationError(chosen->get_name(), "its options go after its name");
        }
    }
}

}  // namespace

void add_commands(CLI::App& app, FileFormats formats) {
    const auto invocation = std::make_shared<CommandContext>();
    invocation->endpoint.formats = std::move(formats);
    // CLI11's envname would let the environment override an option given before the subcommand.
    read_environment("EINDB_URL", invocation->endpoint.url);
    read_environment("EINDB_TOKEN", invocation->endpoint.token);
    read_environment("EINDB_CA_FILE", invocation->endpoint.ca_file);
    add_endpoint_options(app, invocation->endpoint);
    app.parse_complete_callback([&app] { refuse_misplaced_options(app); });

    add_tensor_commands(app, invocation);
    add_version_commands(app, invocation);
    add_program_commands(app, invocation);
    add_database_commands(app, invocation);
    add_fork_commands(app, invocation);
    add_token_commands(app, invocation);
    add_stored_program_commands(app, invocation);
}

}  // namespace eindb::cli
