/* A program whose releases would all be made by its libraries. */
int main(void)
{
    return 0;
}
