// Linked into every program of a sanitizer build. MPI unloads its plug-ins when it ends, and LeakSanitizer could then
// not tell their leaks from Slurry's.
int dlclose(void *handle);

int dlclose(void *handle) {
    (void)handle;
    return 0;
}
