/* Builds N binary search trees of 500 random keys on the heap, reusing nodes through a free list.
   Prints a checksum of the keys in order. */
#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 500 };

struct node {
    int key;
    struct node *left, *right;
};

static unsigned seed = 42;
static struct node *free_list;

static int next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

static struct node *new_node(int key) {
    struct node *node = free_list;
    if (node) free_list = node->left;
    else node = malloc(sizeof *node);
    *node = (struct node){key, NULL, NULL};
    return node;
}

static struct node *insert(struct node *tree, int key) {
    if (!tree) return new_node(key);
    if (key < tree->key) tree->left = insert(tree->left, key);
    else tree->right = insert(tree->right, key);
    return tree;
}

static unsigned fold(struct node *tree, unsigned checksum) {
    if (!tree) return checksum;
    return fold(tree->right, fold(tree->left, checksum) * 31 + tree->key);
}

static void release(struct node *tree) {
    if (!tree) return;
    release(tree->left);
    release(tree->right);
    tree->left = free_list;
    free_list = tree;
}

int main(void) {
    int rounds;
    if (scanf("%d", &rounds) != 1) return 1;
    unsigned checksum = 0;
    for (; rounds > 0; rounds--) {
        struct node *root = NULL;
        for (int i = 0; i < KEYS; i++) root = insert(root, next_random());
        checksum = fold(root, checksum);
        release(root);
    }
    printf("%d\n", (int)checksum);
    return 0;
}
