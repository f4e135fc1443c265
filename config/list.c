#include "config/list.h"

#include "config/csv.h"
#include "config/names.h"
#include "config/text.h"
#include "config/values.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"

static char *strip_blanks(char *line)
{
    line += strspn(line, " \t");
    for (size_t length = strlen(line); length && strchr(" \t", line[length - 1]);)
        line[--length] = '\0';
    return line;
}

static bool add_input(Options *options, const char *name, Error *error)
{
    const char *path = path_beside(options->list, name, &options->arena, error);
    return path && (!*path || paths_add(&options->inputs, path, &options->arena, error));
}

// A title is a flag or a key, and may have spaces for its dashes.
static Spelling name_in_title(const char *title)
{
    Spelling name;
    snprintf(name.text, sizeof name.text, "%s", title + strspn(title, "-"));
    for (char *space = strchr(name.text, ' '); space; space = strchr(space, ' '))
        *space = '-';
    return name;
}

static const Option *option_titled(const char *title)
{
    const Spelling name = name_in_title(title);
    return *title == '-' && !name.text[1] ? option_lettered(*name.text) : option_named(name.text);
}

// A plain list may be called .csv too, and its paths may hold commas, but its first line names a cube.
static bool is_table(Options *options, const char *text, Paths titles, Error *error)
{
    bool titled = has_extension(options->list, ".csv") && titles.count > 1;
    for (int64_t i = 0; i < titles.count; i++)
        titled |= option_titled(titles.items[i]) == option_named("input");
    if (!titled)
        return false;
    text += strspn(text, " \t\n");
    const char *line = arena_format(&options->arena, error, "%.*s", (int)strcspn(text, "\n"), text);
    const char *path = line ? path_beside(options->list, line, &options->arena, error) : NULL;
    return path && (titles.count == 1 || (!path_is_url(path) && access(path, F_OK) != 0));
}

static bool concerns_one_cube(const Option *option)
{
    const Option *first = option;
    while (!first->heading)
        first--;
    return !option->flag_only && !option->of_run && !first->of_run;
}

static bool check_title(const JobTable *table, int64_t column, const char *title, Command command,
                        Error *error)
{
    const Option *option = option_titled(title);
    if (!option)
        return FAIL(error, STATUS_OPTIONS,
                    "unknown column \"%.200s\"; start the title of notes with #, or %s", title,
                    nearest_option(name_in_title(title).text, true)
                        ? suggest_key(name_in_title(title).text, true).text
                        : "name an option, such as input");
    if (!concerns_one_cube(option))
        return FAIL(error, STATUS_OPTIONS, "%s cannot differ between the cubes; give ⟦--%s⟧ as a flag", title,
                    option->name);
    if (!option_applies(option, command) && command != COMMAND_INFO)
        return FAIL(error, STATUS_OPTIONS, "%s is of no use to this command; start its title with #", title);
    const bool may_repeat = option->kind == KIND_PATHS && option != option_named("input");
    for (int64_t i = 0; !may_repeat && i < column; i++)
        if (table->titles.items[i] == option->name)
            return FAIL(error, STATUS_OPTIONS, "two columns are called %s; keep one", title);
    return true;
}

static bool read_titles(JobTable *table, Command command, Error *error)
{
    bool has_input = false;
    for (int64_t i = 0; i < table->titles.count; i++) {
        const char **title = &table->titles.items[i];
        // pandas and R leave the title of their row numbers empty.
        const bool passed_over = **title == '#' || (i == 0 && !**title);
        if (!passed_over && **title && !check_title(table, i, *title, command, error))
            return false;
        if (passed_over || **title)
            *title = passed_over ? NULL : option_titled(*title)->name;
        has_input |= *title && strcmp(*title, "input") == 0;
    }
    return has_input ||
           FAIL(error, STATUS_OPTIONS, "no column is called input; give that title to the cubes");
}

static bool read_table(Options *options, Command command, CsvReader *reader, int64_t line, JobTable *table,
                       Error *error)
{
    if (!read_titles(table, command, error)) {
        error_prefix(error, "%s:%" PRId64, table->name, line);
        return false;
    }
    int64_t most = 1;
    for (const char *at = reader->next; *at; at++)
        most += *at == '\n';
    table->rows = arena_alloc(&options->arena, most, sizeof *table->rows, error);
    while (table->rows && csv_read_row(reader, &table->rows[table->row_count], &options->arena, error) &&
           table->rows[table->row_count].cells.count)
        table->row_count++;
    // As a plain list, it serves pools, merge and checkpoints too.
    bool plain = table->rows && table->titles.count == 1;
    for (int64_t i = 0; plain && i < table->row_count; i++)
        plain = table->rows[i].cells.count == 1 && !table->rows[i].misquoted;
    for (int64_t i = 0; plain && i < table->row_count; i++)
        add_input(options, table->rows[i].cells.items[0], error);
    if (plain)
        table->row_count = 0;
    return !error->status;
}

bool options_read_list(Options *options, Command command, JobTable *table, Error *error)
{
    const bool piped = options->list && strcmp(options->list, "-") == 0;
    *table = (JobTable){.name = piped ? "standard input" : options->list};
    if (!options->list || !options_given(options, "list"))
        return true;
    Arena *arena = &options->arena;
    char *text = text_read_file(table->name, piped ? stdin : NULL, arena, error);
    char *copy = text ? arena_format(arena, error, "%s", text) : NULL;
    if (!copy)
        return false;
    CsvReader reader = csv_reader(copy);
    CsvRow first;
    if (!csv_read_row(&reader, &first, arena, error))
        return false;
    table->titles = first.cells;
    table->separator = reader.separator;
    const int64_t before = options->inputs.count;
    if (is_table(options, text, first.cells, error))
        read_table(options, command, &reader, first.line, table, error);
    else
        while (text && add_input(options, strip_blanks(strsep(&text, "\n")), error))
            continue;
    if (error->status)
        return false;
    if (options->inputs.count == before && !table->row_count)
        return FAIL(error, STATUS_OPTIONS, "%s: the list names no input; give one path a line", table->name);
    // The inputs now stand for the list, so that a printed config does not name them twice.
    options->given[option_row(option_named("list"))] = false;
    options->given[option_row(option_named("input"))] = true;
    return true;
}

const char *job_origin(const JobTable *table, int64_t row, Arena *arena, Error *error)
{
    return arena_format(arena, error, "%s:%" PRId64, table->name, table->rows[row].line);
}

// Where semicolons part the cells, a comma is decimal. Elsewhere 1,500 may be a thousand and more.
static const char *with_decimal_point(const JobTable *table, const Option *option, const char *cell,
                                      Arena *arena, Error *error)
{
    const size_t sign = *cell == '-', whole = strspn(cell + sign, DIGITS);
    const char *comma = cell + sign + whole;
    if (!whole || *comma != ',' || !strspn(comma + 1, DIGITS) || comma[1 + strspn(comma + 1, DIGITS "eE+-")])
        return cell;
    if (option->kind == KIND_NODATA && table->separator != ',') {
        error_set(error, STATUS_OPTIONS,
                  "\"%.200s\" may be one number or two; write a decimal point, or a space after the comma",
                  cell);
        return NULL;
    }
    const bool may_be_thousands = table->separator != ';' && cell[sign] != '0' && strlen(comma) == 4;
    if ((option->kind != KIND_REAL && option->kind != KIND_BOUND) || may_be_thousands)
        return cell;
    return arena_format(arena, error, "%.*s.%s", (int)(comma - cell), cell, comma + 1);
}

static bool set_cell(const JobTable *table, const Option *option, const char *cell, const char *origin,
                     Options *job, Error *error)
{
    const bool is_path = option->kind == KIND_PATH || option->kind == KIND_PATHS;
    const char *text = is_path ? path_beside(job->list, cell, &job->arena, error)
                               : with_decimal_point(table, option, cell, &job->arena, error);
    if (text && option_assign(job, option, text, origin, error))
        return true;
    error_prefix(error, "%s", spell_key(option).text);
    return false;
}

// Adding to a list must not write into the one that all the rows share.
static bool copy_lists(Options *job, Error *error)
{
    for (const Option *option = option_table; option->name; option++) {
        if (option->kind != KIND_PATHS)
            continue;
        Paths *own = option_field(job, option);
        const Paths shared = *own;
        *own = (Paths){0};
        for (int64_t i = 0; i < shared.count; i++)
            if (!paths_add(own, shared.items[i], &job->arena, error))
                return false;
    }
    return true;
}

// A short row is refused, as nothing shows which of its cells is missing.
static bool check_shape(const JobTable *table, const CsvRow *row, Error *error)
{
    if (row->misquoted)
        return FAIL(error, STATUS_OPTIONS, "a quote is not closed at the end of its cell; correct it");
    for (int64_t i = 0; i < max64(row->cells.count, table->titles.count); i++) {
        const char *title = i < table->titles.count ? table->titles.items[i] : "";
        if (i >= row->cells.count && title && *title)
            return FAIL(error, STATUS_OPTIONS, "has no cell for %s; give it one, which may be empty", title);
        if (i < row->cells.count && title && !*title && *row->cells.items[i])
            return FAIL(error, STATUS_OPTIONS,
                        "cell %" PRId64 " has no title; put quotes around a value that holds the separator",
                        i + 1);
    }
    return true;
}

bool job_options(const JobTable *table, int64_t row, const Options *common, Command command, Options *job,
                 Error *error)
{
    *job = *common;
    job->arena = (Arena){0};
    const Paths cells = table->rows[row].cells;
    const char *origin = job_origin(table, row, &job->arena, error);
    if (!origin || !copy_lists(job, error))
        return false;
    check_shape(table, &table->rows[row], error);
    for (int64_t i = 0; i < min64(cells.count, table->titles.count); i++) {
        const Option *option = table->titles.items[i] ? option_named(table->titles.items[i]) : NULL;
        Error problem = {0};
        if (option && *cells.items[i] && !set_cell(table, option, cells.items[i], origin, job, &problem))
            error_set(error, problem.status, "%s", problem.text);
    }
    if (!job->inputs.count)
        return FAIL(error, STATUS_OPTIONS, "names no input; fill that cell in, or remove the row");
    // The shards share out the rows.
    options_unset(job, "shard", error);
    options_fill_defaults(job, command);
    return !error->status && options_check(job, command, error);
}

bool options_list_files(const Options *options, Paths *files, Arena *arena, Error *error)
{
    bool ok = true;
    for (const Option *option = option_table; option->name; option++) {
        const void *value = option_value(options, option);
        if (value == &options->inputs || value == &options->outputs || value == &options->preview ||
            value == &options->checkpoint)
            continue;
        if (option->kind == KIND_PATH && *(const char *const *)value)
            ok = ok && paths_add(files, *(const char *const *)value, arena, error);
        for (int64_t i = 0; option->kind == KIND_PATHS && i < ((const Paths *)value)->count; i++)
            ok = ok && paths_add(files, ((const Paths *)value)->items[i], arena, error);
    }
    return ok;
}
