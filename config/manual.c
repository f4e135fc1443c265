// A build tool: writes the man page, the bash completion and the list in docs/options.md from the table.
#include "config/names.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

// "covariance, info, merge", or "all".
static Spelling spell_commands(const Option *option)
{
    const char *names[COMMAND_COUNT + 1] = {0};
    int count = 0;
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (option_applies(option, (Command)i))
            names[count++] = i == COMMAND_COVARIANCE ? "covariance" : usages[i].name;
    return count == COMMAND_COUNT ? (Spelling){"all"} : spell_words(names, ", ");
}

// Puts a backslash before each of `special`.
static void write_escaped(const char *text, const char *special, FILE *stream)
{
    for (; *text; text++)
        fprintf(stream, strchr(special, *text) ? "\\%c" : "%c", *text);
}

static void write_roff(const char *before, const char *text, const char *after, FILE *stream)
{
    fputs(before, stream);
    write_escaped(text, "-", stream);
    fputs(after, stream);
}

static void write_man_page(FILE *stream)
{
    fputs(".TH HSICOV 1 \"\" \"hsicov " HSICOV_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
          ".SH NAME\nhsicov \\- band covariance of hyperspectral cubes of any size\n.SH SYNOPSIS\n",
          stream);
    for (int i = 0; i < COMMAND_COUNT; i++) {
        write_roff(".TP\n\\fB", spell_command((Command)i).text, "\\fR ", stream);
        write_roff("", usages[i].arguments, "\n", stream);
        write_roff("", usages[i].summary, "\n", stream);
    }
    fputs(".SH DESCRIPTION\n"
          "hsicov streams a cube through the CPU or a GPU under a memory budget.\n"
          "A CUBE is an ENVI header or data file, or any raster that GDAL reads.\n"
          "A pixel counts if it is valid in every selected band.\n"
          "For 8- and 16-bit integers the covariance is exact, rounded once to float64.\n.PP\n"
          "The extension of an output picks its format: \\&.bin, \\&.img or \\&.dat (float64, with an ENVI\n"
          "header), \\&.npy, \\&.csv, \\&.json, \\&.hcs (sums for merge), \\&.html or \\&.png.\n"
          ".SH OPTIONS\n"
          "Bands, lines and samples count from 1, and ranges include both ends.\n"
          "\\fB\\-\\-no\\-\\fIFLAG\\fR turns a switch off.\n"
          "The first command of the synopsis is called covariance below.\n",
          stream);
    for (const Option *option = option_table; option->name; option++) {
        if (option->heading)
            write_roff(".SS ", option->heading, "\n", stream);
        write_roff(".TP\n\\fB", spell_usage(option).text, "\\fR\n", stream);
        write_roff("", option->help, "\n", stream);
        if (option->initial)
            write_roff("Default: ", option->initial, ".\n", stream);
        write_roff("Commands: ", spell_commands(option).text, ".\n", stream);
    }
    fputs(".SH FILES\n"
          "A \\&.cfg file holds libconfig settings, such as \\fBgpu_memory = \"256M\";\\fR\n"
          "A key is its flag with _ for \\-. Relative paths are relative to the file.\n"
          ".SH EXIT STATUS\n"
          ".TP\n0\nDone.\n"
          ".TP\n1\nAn input or output failed.\n"
          ".TP\n2\nThe options or the \\&.cfg file are wrong.\n"
          ".TP\n3\nThe GPU that was named is missing or failed.\n"
          ".SH SEE ALSO\n.BR gdalinfo (1)\n",
          stream);
}

static void write_value_case(const Option *option, FILE *stream)
{
    const char *const *words = option->kind == KIND_DEVICE ? device_names : option->words;
    fprintf(stream, "    --%s", option->name);
    if (option->letter)
        fprintf(stream, " | -%c", option->letter);
    if (words)
        fprintf(stream, ") words='%s' ;;\n", spell_words(words, " ").text);
    else if (option->kind == KIND_PATH || option->kind == KIND_PATHS || option->kind == KIND_CONFIG)
        fputs(") return ;;\n", stream);
    else
        fputs(") compopt +o default 2>/dev/null; return ;;\n", stream);
}

static void write_completion(FILE *stream)
{
    fputs("# shellcheck shell=bash\n"
          "# Completion for hsicov. An empty reply falls back to file names.\n"
          "_hsicov() {\n"
          "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words flags\n"
          "    COMPREPLY=()\n"
          "    [[ $current == = ]] && current=\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    case ${COMP_WORDS[1]} in\n",
          stream);
    for (int i = COMMAND_COUNT - 1; i >= 0; i--) {
        fprintf(stream, "    %s) flags='", i == COMMAND_COVARIANCE ? "*" : usages[i].name);
        for (const Option *option = option_table; option->name; option++)
            if (option_applies(option, (Command)i))
                fprintf(stream, " --%s", option->name);
        fputs("' ;;\n", stream);
    }
    fputs("    esac\n    case $previous in\n", stream);
    for (const Option *option = option_table; option->name; option++)
        if (!option_is_switch(option))
            write_value_case(option, stream);
    fputs("    *)\n"
          "        if [[ $current == -* ]]; then\n"
          "            words=$flags\n"
          "        elif ((COMP_CWORD == 1)); then\n"
          "            compopt -o filenames 2>/dev/null\n"
          "            mapfile -t COMPREPLY < <(compgen -f -- \"$current\")\n"
          "            words='",
          stream);
    for (int i = COMMAND_INFO; i < COMMAND_COUNT; i++)
        fprintf(stream, " %s", usages[i].name);
    fputs("'\n        fi\n        ;;\n    esac\n"
          "    mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
          "}\ncomplete -o default -F _hsicov hsicov hsicov-mpi\n",
          stream);
}

// Names the commands that take an option, among those that process cubes, unless they all do.
static void write_takers(const Option *option, FILE *stream)
{
    const char *taking[COMMAND_COUNT + 1] = {0}, *refusing = NULL;
    int takers = 0, refusers = 0;
    for (int i = 0; i < COMMAND_COUNT; i++) {
        if (i == COMMAND_INFO || i == COMMAND_DEVICES || i == COMMAND_MERGE)
            continue;
        const char *name = i == COMMAND_COVARIANCE ? "covariance" : usages[i].name;
        if (option_applies(option, (Command)i)) {
            taking[takers++] = name;
        } else {
            refusing = name;
            refusers++;
        }
    }
    if (refusers == 1)
        fprintf(stream, " (not %s)", refusing);
    else if (refusers)
        fprintf(stream, " (%s)", spell_words(taking, ", ").text);
}

static void write_markdown(FILE *stream)
{
    for (const Option *option = option_table; option->name; option++) {
        if (option->heading)
            fprintf(stream, "\n### %s\n\n", option->heading);
        fprintf(stream, "- **`%s`**", spell_usage(option).text);
        write_takers(option, stream);
        fprintf(stream, ": %s", option->help);
        if (option->initial)
            fprintf(stream, " Default: `%s`.", option->initial);
        fputc('\n', stream);
    }
}

static void save(const char *path, void (*write)(FILE *stream))
{
    FILE *stream = fopen(path, "w");
    if (stream)
        write(stream);
    if (!stream || ferror(stream) || fclose(stream))
        err(EXIT_FAILURE, "%s", path);
}

int main(void)
{
    save("hsicov.1", write_man_page);
    save("hsicov.bash", write_completion);
    save("option-tables.md", write_markdown);
}
