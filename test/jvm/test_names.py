"""Names last, whatever happens to the code afterwards, and stay text."""

import re

from .case import JDK, NATIVES, JvmCase


class Names(JvmCase):
    def test_unloaded_classes_keep_their_own_names(self):
        def is_own(stack):
            number = sum(
                1 << bit
                for bit, frame in enumerate(f for f in stack if f in ("Unload.zero", "Unload.one"))
                if frame == "Unload.one"
            )
            return stack[stack.index("Unload.drive") + 1 :][:2] == (
                f"U{number}.applyAsInt",
                f"U{number}.hot{number}",
            )

        for flags in ([], ["-XX:ReservedCodeCacheSize=3m", "-XX:-TieredCompilation", "-Xbatch"]):
            with self.subTest(flags):
                stacks = self.profile("interval=200us", *flags, "Unload", 600, 200).having("Unload.drive")
                self.assert_nearly_all(
                    stacks.where(lambda stack: ".hot" in stack[-1] and "[compiling]" not in stack),
                    is_own,
                    share=1,
                )

    def test_a_redefined_method_has_the_same_stack(self):
        stacks = self.profile("interval=1ms,threads", self.java_agent("Redefine"), "Redefine", 1200)
        self.assertGreater(self.result.figure("versions"), 3)
        worker = stacks.where(lambda stack: stack[0].startswith("[worker "))
        wanted = "Redefine$$Lambda.run;Redefine$Target.loop;Redefine$Target.hot"
        self.assert_nearly_all(
            worker, lambda stack: stack[1] == "java/lang/Thread.run" and wanted in ";".join(stack), 0.98
        )

    def test_libraries_that_follow_each_other_at_one_address(self):
        plugins = [NATIVES / f"libplugin_{letter}.so" for letter in "ab"]
        stacks = self.profile(
            "interval=500us", f"-Dlib={NATIVES}/libsignals.so", "Signals", "dlopen", *plugins, 1000
        )
        self.assertIn("stillMapped=0", self.result.out)
        for letter, other in ("ab", "ba"):
            used = stacks.having(f"Signals.use{letter.upper()}").having("Signals.main")
            self.assertGreater(used.share(lambda stack, letter=letter: f"plugin_{letter}" in stack), 0.1)
            self.assertEqual(used.having(f"plugin_{other}").size(), 0)
            self.assert_nearly_all(
                stacks.having(f"plugin_{letter}"), lambda stack: stack[0] == "Signals.main", share=1
            )

    def test_a_library_deleted_after_loading(self):
        stacks = self.profile("interval=1ms,lib", f"-Dlib={NATIVES}/libmixed.so", "Mixed", "deleted").having(
            "Mixed.inner"
        )
        self.assert_nearly_all(stacks, lambda stack: "libgone.so`read_zeros" in stack, 0.9)

    def test_lambdas_and_hidden_classes_have_no_numbers(self):
        frames = {frame for stack in self.profile("interval=500us", "Stubs", 800) for frame in stack}
        self.assertIn("Stubs$$Lambda.run", frames)
        self.assertTrue(any(frame.startswith("java/lang/invoke/LambdaForm$MH.") for frame in frames))
        self.assertEqual([frame for frame in frames if re.search(r"0x[0-9a-f]{6}|Lambda\$\d", frame)], [])

    def test_a_thread_has_the_name_that_it_had_when_sampled(self):
        for flags in (
            [],
            ["-XX:-UseCompressedOops", "-XX:+UseSerialGC"],
            *([["-XX:+UseZGC"]] if JDK.version >= 17 else []),
        ):
            with self.subTest(flags):
                stacks = self.profile("interval=1ms,threads", *flags, "Renamed").having("Renamed.main")
                for method, name in (
                    ("asMain", "main"),
                    ("asOther", "a name that is longer than the kernel keeps \u6f22"),
                ):
                    self.assert_nearly_all(
                        stacks.having(f"Renamed.{method}"),
                        lambda stack, name=name: stack[0].startswith(f"[{name} tid="),
                        1,
                    )

    def test_awkward_names_stay_text(self):
        stacks = self.profile("interval=1ms,threads,file=out.txt", "Names")
        self.assertEqual(stacks.size(), int(self.summary()[4]))
        found = {
            (stack[0].rpartition(" tid=")[0], stack[-1]) for stack in stacks if stack[-1].startswith("K")
        }
        for thread, frame in {
            "[T</script>Z": "K</script>Z.mscriptZ",
            "[Tx_yZ": "Kx_yZ.mx_yZ",
            "[Tx|yZ": "KxyZ.mxyZ",
            "[Tx y 7Z": "Kx y 7Z.mx y 7Z",
            "[T\U0001f600Z": "K\U0001f600Z.m\U0001f600Z",
            "[T\u6f22\u5b57Z": "K\u6f22\u5b57Z.m\u6f22\u5b57Z",
        }.items():
            self.assertIn((thread, frame), found)
        self.assertIn("K\U0001f600Z.m\U0001f600Z", (self.folder / "out.txt").read_text(encoding="utf-8"))
