/* The linker adds to this the functions that a user of a part would call. */
int main(void)
{
    return 0;
}
