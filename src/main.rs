fn main() -> std::process::ExitCode {
    bob_status::run()
}
