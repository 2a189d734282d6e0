"""LLVM IR, optimised and run by llvmlite."""

from collections.abc import Sequence

from opatlas.runtime.host import HostModule
from opatlas.runtime.machine import c_library, cpu_toolchain
from opatlas.runtime.runner import CompileError, Runner, UnavailableError, how_to_get


class LlvmRunner(Runner):
    def __init__(self, flags: tuple[str, ...]) -> None:
        super().__init__(flags)
        try:
            import llvmlite
            from llvmlite import binding
        except (ImportError, OSError):
            raise UnavailableError(f"llvmlite is missing; {how_to_get('llvm')}") from None
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        self.llvm = binding
        version = ".".join(map(str, binding.llvm_version_info))
        name = f"LLVM {version} (llvmlite {llvmlite.__version__}), {c_library()}"
        self.toolchain = cpu_toolchain(name)

    def build(self, sources: Sequence[str]) -> HostModule:
        llvm = self.llvm
        machine = llvm.Target.from_default_triple().create_target_machine(
            cpu=llvm.get_host_cpu_name(),
            features=llvm.get_host_cpu_features().flatten(),
            opt=3,
            jit=True,
        )
        try:
            module, *others = (llvm.parse_assembly(source) for source in sources)
            for other in others:
                module.link_in(other)
            module.verify()
        except RuntimeError as error:
            raise CompileError(f"LLVM failed: {error}") from None
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(3))
        passes.getModulePassManager().run(module, passes)
        engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        return HostModule(engine.get_function_address)
