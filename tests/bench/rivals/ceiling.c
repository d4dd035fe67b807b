/* The most that a FastCGI program can do here: read the body, and answer. */
#include <fcgiapp.h>
#include <pthread.h>

enum {
    THREADS = 64
};

static void *serve(void *unused)
{
    FCGX_Request request;
    char body[16384];

    FCGX_InitRequest(&request, 0, 0);
    while (FCGX_Accept_r(&request) == 0) {
        while (FCGX_GetStr(body, sizeof body, request.in) > 0)
            continue;
        FCGX_PutS("Status: 204 No Content\r\n\r\n", request.out);
        FCGX_Detach(&request); /* close without waiting for the web server */
        FCGX_Finish_r(&request);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;

    FCGX_Init();
    for (int i = 1; i < THREADS; i++)
        pthread_create(&thread, NULL, serve, NULL);
    serve(NULL);
    return 0;
}
