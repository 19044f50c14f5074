/* earlier.c: each earlier result moves to earlier-N in its own folder, with one N for all.
 *
 * Moving files, not folders, leaves the user's other files alone. It also keeps a link to scratch storage in
 * place, and results on the file system where they are. */
#include "earlier.h"

#include "paths.h"
#include "rapidity/files.h"
#include "rapidity/openpmd.h"
#include "status.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TABLE_FOLDER RP_RUN_FOLDER "/reducedfiles"

typedef struct {
    char *folder, *name;
} result;

typedef struct {
    result *items;
    int64_t count, capacity;
} result_list;

static void add(result_list *list, const char *folder, const char *name)
{
    list->items = rp_reserve(list->items, &list->capacity, list->count + 1, sizeof(result));
    list->items[list->count++] = (result){rp_format("%s", folder), rp_format("%s", name)};
}

static void add_if_filled_table(result_list *list, const char *folder, const char *name)
{
    char *path = rp_format("%s/%s", folder, name);
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > 0 && rp_is_table_file(path))
        add(list, folder, name);
    free(path);
}

static void scan(result_list *list, const char *folder,
                 void (*visit)(result_list *list, const char *folder, const char *name))
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        visit(list, folder, entry->d_name);
    closedir(entries);
}

/* WarpX's other formats count too: a reader would take them for part of the new series. */
static void add_if_dump(result_list *list, const char *folder, const char *name)
{
    const char *pattern = RP_DUMP_PREFIX "+([0-9]).@(h5|h5" RP_UNFINISHED "*|bp|bp4|bp5|json)";
    if (fnmatch(pattern, name, FNM_EXTMATCH) == 0 || strcmp(name, RP_PARAVIEW_INDEX) == 0)
        add(list, folder, name);
}

static void add_if_in_series(result_list *list, const char *folder, const char *name)
{
    char *path = rp_format("%s/%s", folder, name);
    if (fnmatch(RP_FACE_SERIES_PREFIX "[xyz]@(lo|hi)", name, FNM_EXTMATCH) == 0)
        scan(list, path, add_if_dump);
    add_if_dump(list, folder, name);
    free(path);
}

/* The last run's series would pass for this run's even if this one does not write to it. A folder that the
 * user has named, by a prefix or by renaming it, cannot, and stays. */
static void add_if_last_series(result_list *list, const char *folder, const char *name)
{
    char *path = rp_format("%s/%s", folder, name);
    if (rp_status_lists_output(name, path))
        scan(list, path, add_if_in_series);
    free(path);
}

static void add_table(result_list *list, const char *path)
{
    char *folder = rp_folder_of(path);
    const char *slash = strrchr(path, '/');
    add_if_filled_table(list, folder, slash ? slash + 1 : path);
    free(folder);
}

/* A result may be listed twice. The status comes first, so that it never vouches for a part of them. */
static result_list find_results(const rp_plan *plan)
{
    result_list list = {0};
    if (access(RP_STATUS_PATH, F_OK) == 0)
        add(&list, RP_RUN_FOLDER, RP_STATUS_NAME);
    for (int i = 0; i < plan->output_count; i++) {
        if (plan->outputs[i].is_table)
            add_table(&list, plan->outputs[i].path);
        else
            scan(&list, plan->outputs[i].path, add_if_in_series);
    }
    scan(&list, TABLE_FOLDER, add_if_filled_table);
    scan(&list, RP_RUN_FOLDER, add_if_last_series);
    return list;
}

static char *shelter_of(const char *folder, int number)
{
    return rp_format("%s%searlier-%d", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", number);
}

static bool exists(const char *path)
{
    struct stat entry;
    return lstat(path, &entry) == 0;
}

static bool is_taken(const result_list *list, int number)
{
    bool taken = false;
    for (int64_t i = 0; i < list->count && !taken; i++) {
        if (i > 0 && strcmp(list->items[i].folder, list->items[i - 1].folder) == 0)
            continue;
        char *shelter = shelter_of(list->items[i].folder, number);
        taken = exists(shelter);
        free(shelter);
    }
    return taken;
}

/* A relative link must be remade, to lead to the same file from one folder further down. */
static int move_down(const char *from, const char *to)
{
    char target[PATH_MAX + 4] = "../";
    const bool is_relative_link = readlink(from, target + 3, PATH_MAX) > 0 && target[3] != '/';
    if (is_relative_link)
        return symlink(target, to) == 0 && unlink(from) == 0 ? 0 : errno;
    return rename(from, to) == 0 ? 0 : errno;
}

static void move_result(const result *item, int number, rp_error *error)
{
    char *shelter = shelter_of(item->folder, number);
    char *from = rp_format("%s/%s", item->folder, item->name), *to = rp_format("%s/%s", shelter, item->name);
    if (exists(from)) {
        const bool is_new = mkdir(shelter, 0777) == 0;
        const int failure = is_new || errno == EEXIST ? move_down(from, to) : errno;
        if (failure)
            rp_fail(error, RP_FAILED, "cannot move the earlier result %s to %s: %s.", from, shelter,
                    strerror(failure));
        else if (is_new)
            printf("Moved earlier results to %s\n", shelter);
    }
    free(to);
    free(from);
    free(shelter);
}

rp_status rp_earlier_move_aside(const rp_plan *plan, rp_error *error)
{
    const result_list list = find_results(plan);
    int number = 1;
    while (is_taken(&list, number))
        number++;
    for (int64_t i = 0; i < list.count && error->status == RP_OK; i++)
        move_result(&list.items[i], number, error);
    for (int64_t i = 0; i < list.count; i++) {
        free(list.items[i].folder);
        free(list.items[i].name);
    }
    free(list.items);
    return error->status;
}
