"""The real programs that accuracy is measured on, in their last lines of releases that run on JDK 8."""

from pathlib import Path

from support import maven

SCRIPTS = Path(__file__).parent / "scripts"
SCALA = [f"org.scala-lang:scala-{part}:2.13.18" for part in ("compiler", "library", "reflect")]
CLOJURE = [
    "org.clojure:clojure:1.12.7",
    "org.clojure:spec.alpha:0.6.249",
    "org.clojure:core.specs.alpha:0.4.74",
]


def programs(jdk, folder):
    """Maps each name to a function that gives its class path and its command."""

    def program(artifacts, *command):
        return lambda: ([maven.fetch(name) for name in artifacts], command)

    return {
        "javac": lambda: ([jdk.classes], ["Compile", jdk.sources, folder, 1]),
        "scalac": program(SCALA, "scala.tools.nsc.Main", "-usejavacp", "-d", folder, SCRIPTS / "Work.scala"),
        "Clojure": program(CLOJURE, "clojure.main", SCRIPTS / "work.clj"),
        "Groovy": program(
            ["org.apache.groovy:groovy:4.0.33"], "groovy.ui.GroovyMain", SCRIPTS / "work.groovy"
        ),
        "JRuby": program(["org.jruby:jruby-complete:9.4.12.0"], "org.jruby.Main", SCRIPTS / "work.rb"),
        "Rhino": program(
            ["org.mozilla:rhino:1.7.15.1"], "org.mozilla.javascript.tools.shell.Main", SCRIPTS / "work.rhino"
        ),
        "H2": program(
            ["com.h2database:h2:2.2.224"],
            "org.h2.tools.RunScript",
            "-url",
            "jdbc:h2:mem:",
            "-script",
            SCRIPTS / "work.sql",
        ),
        "Stubs": lambda: ([jdk.classes], ["Stubs", 5000]),
    }
