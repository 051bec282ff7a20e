#include "app/cli/commands/commands.h"
#include "app/cli/output/console.h"
#include "app/core/search/cluster.h"
#include "app/core/search/search.h"

int main(int argc, char **argv) {
    Error error = {0};
    if (!cluster_start(&error)) {
        print_error_message(&error);
        return (int)error.kind;
    }
    int status = 0;
    if (cluster_rank() == 0) {
        status = run_command_line(argc, argv);
        search_dismiss();
    } else {
        search_serve();
    }
    cluster_stop();
    return status;
}
