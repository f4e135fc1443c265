// Writes the text of --help.
#include "config/names.h"

#include <string.h>

enum { INDENT = 28, WIDTH = 80 };

// Goes on from `column`, folding between words.
static void write_folded(const char *text, int column, FILE *stream)
{
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (first ? column + 2 > INDENT : column + 1 + length > WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        column += fprintf(stream, "%*s%.*s", column < INDENT ? INDENT - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', stream);
}

void options_write_help(Command command, bool all, FILE *stream)
{
    const Usage *usage = &usages[command];
    fprintf(stream, "Usage: %s%s%s\n%s\n", spell_command(command).text, *usage->arguments ? " " : "",
            usage->arguments, usage->summary);
    if (command == COMMAND_COVARIANCE) {
        fputs("\nOther commands, each with its own --help:\n", stream);
        for (int other = COMMAND_INFO; other < COMMAND_COUNT; other++)
            write_folded(usages[other].summary, fprintf(stream, "  %s", spell_command((Command)other).text),
                         stream);
    }
    const char *heading = NULL;
    int hidden = 0;
    for (const Option *option = option_table; option->name; option++) {
        heading = option->heading ? option->heading : heading;
        const bool applies = option_applies(option, command), shown = applies && (all || !option->tuning);
        hidden += applies && !shown;
        if (!shown)
            continue;
        if (heading)
            fprintf(stream, "\n%s:\n", heading);
        heading = NULL;
        char text[MESSAGE_BYTES];
        snprintf(text, sizeof text, "%s%s%s", option->help, option->initial ? " Default: " : "",
                 option->initial ? option->initial : "");
        write_folded(text, fprintf(stream, "  %s", spell_usage(option).text), stream);
    }
    fputs("\nBands, lines and samples count from 1, and ranges include both ends.\n"
          "--no-FLAG turns a switch off. In a .cfg file, a key is its flag with _ for -.\n",
          stream);
    if (hidden)
        fprintf(stream, "--help all shows %d more, which few runs need.\n", hidden);
}
