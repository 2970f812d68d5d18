/*
 * Leaves MPI something whose memory then goes, and exits with status 0.
 *
 * usage: left-behind WHAT [finalize]
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    COUNT = 50000,
    SIZE = 1 << 20
};

static const char *what;
static char *memory;
static char lasting_memory[SIZE];

static int is(const char *name)
{
    return strcmp(what, name) == 0;
}

static void send_buffered(void)
{
    static int sent[COUNT], received[COUNT];

    MPI_Bsend(sent, COUNT, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Recv(received, COUNT, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void leave_buffer(void)
{
    void *address;
    int size;

    if (is("buffer") || is("detached-buffer"))
        MPI_Buffer_attach(memory, SIZE);
    else if (is("static-buffer"))
        MPI_Buffer_attach(lasting_memory, SIZE);
#if MPI_VERSION >= 4
    else if (is("large-buffer"))
        MPI_Buffer_attach_c(memory, SIZE);
#endif
#if MPI_VERSION >= 5
    else if (is("comm-buffer"))
        MPI_Comm_attach_buffer(MPI_COMM_SELF, memory, SIZE);
    else if (is("large-comm-buffer"))
        MPI_Comm_attach_buffer_c(MPI_COMM_SELF, memory, SIZE);
#endif
    send_buffered();
    if (is("detached-buffer"))
        MPI_Buffer_detach(&address, &size);
}

static void leave_window(void)
{
    MPI_Win window;
    void *base;

#if MPI_VERSION >= 4
    MPI_Session session;

    if (is("session-window"))
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    if (is("large-window"))
        MPI_Win_allocate_c(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    else if (is("large-shared-window"))
        MPI_Win_allocate_shared_c(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    else if (is("large-created-window"))
        MPI_Win_create_c(memory, SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    else
#endif
        MPI_Win_allocate(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
#if MPI_VERSION >= 4
    if (is("session-window"))
        MPI_Session_finalize(&session);
#endif
}

static int read_value(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)comm, (void)keyval;
    return *(volatile char *)(value ? value : state);
}

static int read_type_value(MPI_Datatype type, int keyval, void *value, void *state)
{
    (void)type;
    return read_value(MPI_COMM_NULL, keyval, value, state);
}

static void leave_callback(void)
{
    MPI_Comm comm = is("world-callback") ? MPI_COMM_WORLD : MPI_COMM_SELF;
    int keyval;

    if (is("datatype-callback")) {
        MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, read_type_value, &keyval, NULL);
        MPI_Type_set_attr(MPI_INT, keyval, memory);
        return;
    }
    void *state = is("state-callback") ? memory : NULL;
    void *value = is("static-callback") ? lasting_memory : memory;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, read_value, &keyval, state);
    MPI_Comm_set_attr(comm, keyval, state ? NULL : value);
    if (is("deleted-callback"))
        MPI_Comm_delete_attr(comm, keyval);
    MPI_Comm_free_keyval(&keyval);
}

static void leave_request(void)
{
    MPI_Request request;

#if MPI_VERSION >= 4
    MPI_Comm copy;

    if (is("exchange-request"))
        MPI_Isendrecv(lasting_memory, 1, MPI_CHAR, 0, 1, memory, SIZE, MPI_CHAR, 0, 0,
                      MPI_COMM_SELF, &request);
    else if (is("large-request"))
        MPI_Igather_c(lasting_memory, 1, MPI_CHAR, memory, 1, MPI_CHAR, 0, MPI_COMM_SELF, &request);
    else if (is("copy-request"))
        MPI_Comm_idup_with_info(MPI_COMM_SELF, MPI_INFO_NULL, &copy, &request);
    else
#endif
        MPI_Irecv(memory, SIZE, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
    if (is("completed-request")) {
        MPI_Send(lasting_memory, SIZE, MPI_CHAR, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
} // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char **argv)
{
    MPI_File file;
    void *plugin = NULL;

    what = argv[1];
    memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Init(&argc, &argv);
    if (strstr(what, "buffer"))
        leave_buffer();
    if (strstr(what, "window"))
        leave_window();
    if (strstr(what, "callback"))
        leave_callback();
    if (strstr(what, "request"))
        leave_request();
    if (is("file"))
        MPI_File_open(MPI_COMM_WORLD, "data",
                      MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                      &file);
    if (strstr(what, "plugin")) {
        plugin = dlopen("./libplugin.so", RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "set_attributes"))();
    }

    if (argc > 2)
        MPI_Finalize();
    if (is("closed-plugin"))
        dlclose(plugin);
    mprotect(memory, SIZE, PROT_NONE); /* unlike munmap, this lets nothing take its place */
    puts("done");
}
