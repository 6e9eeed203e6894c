/* What Box2D links from the C++ runtime, which mipsc does not have. Nothing in the workload throws. */
void free(void *);

void _ZdlPvj(void *block) { free(block); }

#define STUB(name) int name() { return 0; }
STUB(__gxx_personality_v0) STUB(_Unwind_Resume) STUB(__cxa_atexit) STUB(__cxa_pure_virtual)
void *__dso_handle, *_ZTVN10__cxxabiv117__class_type_infoE[4], *_ZTVN10__cxxabiv120__si_class_type_infoE[4];
