#include "cuda/table.h"

#include <stdlib.h>
#include <string.h>

#include "core/route.h"

#define HOW_PLAIN .role = ROLE_PLAIN
#define HOW_ROLE(NAME) .role = ROLE_##NAME
#define HOW_MAKES(KIND, position) .role = ROLE_MAKES, .kind = KIND_##KIND, .at = {position}
#define HOW_SIZED(KIND, MEASURE) HOW_MAKES(KIND, 0), .measure = MEASURE_##MEASURE
#define HOW_FREES(KIND) .role = ROLE_FREES, .kind = KIND_##KIND
#define HOW_TAKES(LAYOUT, ...) .role = ROLE_TAKES, .layout = LAYOUT_##LAYOUT, .at = {__VA_ARGS__}
#define HOW_GIVES(LAYOUT, position) .role = ROLE_GIVES, .layout = LAYOUT_##LAYOUT, .at = {position}
#define HOW_IDLE(ANSWER) .role = ROLE_IDLE, .answer = ANSWER_##ANSWER
#define HOW_ABOUT(position, ANSWER) .role = ROLE_ABOUT, .answer = ANSWER_##ANSWER, .at = {position}

const struct row cuda_rows[CALL_COUNT] = {
#define CUDA_CALL(name, signature, CLASS, GATE, HOW)                                               \
    {signature, sizeof(signature) - 1, CLASS_##CLASS, GATE_##GATE, HOW_##HOW},
#include "cuda/calls.def"
#undef CUDA_CALL
};

const uint8_t cuda_role_traits[ROLE_COUNT] = {
#define ROLE(NAME, handler, traits) traits,
#include "cuda/roles.def"
};

static const char names[CALL_COUNT][CALL_NAME_SIZE] = {
#define CUDA_CALL(name, ...) #name,
#include "cuda/calls.def"
};

struct api cuda_api = {.count = CALL_COUNT, .names = names};
struct runtime cuda_runtime = {.name = "cuda", .api = &cuda_api};
_Thread_local bool cuda_skips_tools;

const char *source_name(char name[CALL_NAME_SIZE], const char *symbol)
{
    size_t length = is_cuda_name(symbol, "cu") ? strcspn(symbol, "_") : strlen(symbol);
    name[0] = '\0';
    return strncat(name, symbol, length < CALL_NAME_SIZE ? length : CALL_NAME_SIZE - 1);
}

bool is_cuda_name(const char *symbol, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(symbol, prefix, length) == 0 && symbol[length] >= 'A' && symbol[length] <= 'Z';
}

bool is_known_driver_call(const char *symbol)
{
    return bsearch(symbol, names, CALL_COUNT, sizeof *names, (comparison_fn_t)strcmp) != NULL;
}

enum cu_result forward(struct call *call)
{
    const struct row *row = row_of(call);
#if defined(__x86_64__) /* aarch64 passes a large struct by its address */
    if (row->signature[1] == 'H')
        return call_forward(call, CALL_REGISTERS + CU_IPC_HANDLE_WORDS);
#endif
    return call_forward(call, row->argument_count);
}

/* Every supported ABI passes these in registers, where a callee ignores those that it lacks. */
enum cu_result driver_call(enum call_id id, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                           uintptr_t e)
{
    enum cu_result (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) =
        (cuda_skips_tools ? api_own : api_next)(&cuda_api, id);
    return function ? function(a, b, c, d, e) : CU_NOT_SUPPORTED;
}

bool device_get_uuid(unsigned char uuid[CU_UUID_SIZE], int device)
{
    return DRIVER(cuDeviceGetUuid_v2, uuid, device) == CU_OK ||
           DRIVER(cuDeviceGetUuid, uuid, device) == CU_OK;
}

bool device_is_shared(int device)
{
    int mode = 0;
    return DRIVER(cuDeviceGetAttribute, &mode, CU_ATTRIBUTE_COMPUTE_MODE, device) == CU_OK &&
           mode == CU_COMPUTE_MODE_SHARED;
}
