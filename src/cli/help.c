#include "cli/help.h"

#include <string.h>

#include "base/version.h"
#include "cli/arguments.h"
#include "recording/option_table.h"

static const char *const usages[] = {"[FLAGS] TARGET", "COMMAND [FLAGS] [TARGET]", "run [FLAGS] -- java ..."};

static const char *const paragraphs[] = {
    "With no command, hwagent profiles a running JVM for 60 seconds, or for -d, or until Ctrl-C. It prints "
    "the hottest methods "
    "and writes the flame graph hwagent-PID.html into the working folder.",
    "TARGET is a process id, or a name or glob that fits the main class, jar or command line of one JVM; "
    "with --all, of several. "
    "A TIME is in seconds unless it has a unit: 500ms, 5min, 1h. The exit status is 0 if the job was done, 2 "
    "for a mistake in the "
    "command line, and otherwise 1; run passes on that of its command.",
};

static const char *const examples[] = {
    "hwagent -d 10 4711",
    "hwagent -d 30 -e cycles -c instructions+cache-misses -f out.html MyServer",
    "hwagent start --loop 5min -f 'day/%t.html' 'shop*.jar'",
    "hwagent run -f out.collapsed -- java -jar app.jar",
    "hwagent convert *.pb.gz all.html",
    "hwagent diff --work 1200:4800 old.pb.gz new.pb.gz diff.html",
};

static void each_flag(void (*visit)(struct own_flag flag)) {
    for (const struct option *option = option_table; option->name; option++) {
        if (!option->is_action)
            visit((struct own_flag){option->name, option->value, option->help, option->letter});
    }
    for (const struct own_flag *flag = own_flags; flag->name; flag++)
        visit(*flag);
}

// Without Markdown's marks.
static void add_plain(struct text *out, const char *help) {
    for (bool is_code = false; *help; help++) {
        if (*help == '`')
            is_code = !is_code;
        else if (!is_code && text_starts_with(help, "]("))
            help = strchr(help, ')');
        else if (is_code || *help != '[')
            text_append(out, help, 1);
    }
}

static void print_wrapped(const char *head, int indent, const char *help) {
    enum {
        WIDTH = 100
    };
    AUTO_TEXT struct text plain = {};
    add_plain(&plain, help);
    int column = printf("%-*s", indent, head);
    for (char *rest = plain.bytes.items; rest;) {
        const char *word = strsep(&rest, " ");
        if (column + 1 + (int)strlen(word) > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%s", column > indent ? " " : "", word);
    }
    puts("");
}

enum {
    INDENT = 26
};

static void print_flag(struct own_flag flag) {
    char head[64];
    snprintf(head, sizeof(head), "  %c%c%c --%s %s", flag.letter ? '-' : ' ', flag.letter ? flag.letter : ' ',
             flag.letter ? ',' : ' ', flag.name, flag.value ? flag.value : "");
    print_wrapped(head, INDENT, flag.help);
}

void help_print(void) {
    for (size_t i = 0; i < ARRAY_SIZE(usages); i++)
        printf("%s hwagent %s\n", i ? "      " : "Usage:", usages[i]);
    for (size_t i = 0; i < ARRAY_SIZE(paragraphs); i++) {
        puts("");
        print_wrapped("", 0, paragraphs[i]);
    }
    puts("\nExamples:");
    for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
        printf("  %s\n", examples[i]);
    puts("\nCommands:");
    for (const struct verb_entry *entry = verb_table; entry->word; entry++) {
        char head[64];
        snprintf(head, sizeof(head), "  %s %s", entry->word, entry->operands);
        print_wrapped(head, INDENT, entry->help);
    }
    puts("\nFlags:");
    each_flag(print_flag);
}

static void print_roff(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '-' || *text == '\'')
            fputs(*text == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*text);
    }
    puts("");
}

static void print_item(const char *head, const char *help) {
    AUTO_TEXT struct text plain = {};
    add_plain(&plain, help);
    puts(".TP\n.B");
    print_roff(head);
    print_roff(text_string(&plain));
}

static void print_flag_item(struct own_flag flag) {
    AUTO_TEXT struct text head = {};
    if (flag.letter)
        text_format(&head, "-%c, ", flag.letter);
    text_format(&head, "--%s%s%s", flag.name, flag.value ? " " : "", flag.value ? flag.value : "");
    print_item(text_string(&head), flag.help);
}

void help_print_manual(void) {
    puts(".TH HWAGENT 1 \"\" \"hwagent " HWAGENT_VERSION
         "\"\n.SH NAME\nhwagent \\- sampling profiler for the HotSpot JVM\n.SH SYNOPSIS");
    for (size_t i = 0; i < ARRAY_SIZE(usages); i++) {
        puts(i ? ".br\n.B hwagent" : ".B hwagent");
        print_roff(usages[i]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(paragraphs); i++) {
        puts(i ? ".PP" : ".SH DESCRIPTION");
        print_roff(paragraphs[i]);
    }
    puts(".SH COMMANDS");
    for (const struct verb_entry *entry = verb_table; entry->word; entry++) {
        char head[64];
        snprintf(head, sizeof(head), "%s %s", entry->word, entry->operands);
        print_item(head, entry->help);
    }
    puts(".SH OPTIONS");
    each_flag(print_flag_item);
    puts(".SH EXAMPLES\n.nf");
    for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
        print_roff(examples[i]);
    puts(".fi\n.SH SEE ALSO\n.BR jcmd (1),\n.BR perf_event_open (2)");
}

static void print_name(struct own_flag flag) {
    printf(" --%s", flag.name);
}

static void print_case(struct own_flag flag) {
    if (flag.value)
        printf("|--%s", flag.name);
    if (flag.value && flag.letter)
        printf("|-%c", flag.letter);
}

// compgen -W expands its words, so nothing that a JVM can choose may be among them but for plain characters.
void help_print_completion(void) {
    fputs("# shellcheck shell=bash\n"
          "_hwagent() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words\n"
          "    COMPREPLY=()\n"
          "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return\n"
          "    [[ ${COMP_WORDS[1]} =~ ^(convert|diff)$ && $COMP_CWORD -gt 1 && $word != -* ]] && return\n"
          "    case $before in\n"
          "    -e | --event | -c | --counters) words=$(\"$1\" list 2>/dev/null | sed -n '/^  Not "
          "available/d; s/^  \\([[:alnum:]_:./-]\\{1,\\}\\).*/\\1/p') ;;\n"
          "    -o | --output) words='flamegraph collapsed text pprof' ;;\n"
          "    --",
          stdout);
    each_flag(print_case);
    fputs(") return ;;\n"
          "    *)\n"
          "        if [[ $word == -* ]]; then\n"
          "            words='",
          stdout);
    each_flag(print_name);
    fputs("'\n"
          "        else\n"
          "            words=$(\"$1\" ps 2>/dev/null | awk 'NR > 1 { print $1; n = split($5, parts, \"/\"); "
          "print parts[n] }' | grep -x '[[:alnum:]_.-]*')\n"
          "            ((COMP_CWORD > 1)) || words+='",
          stdout);
    for (const struct verb_entry *entry = verb_table; entry->word; entry++)
        printf(" %s", entry->word);
    puts("'\n"
         "        fi\n"
         "        ;;\n"
         "    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _hwagent hwagent");
}
